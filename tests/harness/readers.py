# SPDX-License-Identifier: MIT
"""Reads each export with another project's tool, and gives what that tool makes of it."""

import base64
import csv
import functools
import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from html.parser import HTMLParser
from xml.etree import ElementTree

import jsonschema
from selenium.webdriver.support.wait import WebDriverWait

from toolchain import ROOT, tool

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"  # where Debian has it


@dataclass
class Reading:
    """Figures by function. Zeros are left out."""
    own: Counter = field(default_factory=Counter)
    total: Counter = field(default_factory=Counter)
    calls: Counter = field(default_factory=Counter)
    text: str = ""

    def add_stack(self, names, weight):
        self.own[names[-1]] += weight
        self.total.update(dict.fromkeys(names, weight))

    def tidy(self):
        return Reading(+self.own, +self.total, +self.calls, self.text)


def output_of(*command):
    """The tool must have no complaint."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def folded(path):
    """By the rules of flamegraph.pl, which takes a second number for a second profile."""
    reading = Reading()
    for line in path.read_text().split("\n")[:-1]:
        stack, weight = re.fullmatch(r"([^#\s].*?)\s+?(\d+)", line).groups()
        assert not re.search(r"\s\d+(\.\d*)?$", stack)
        reading.add_stack(stack.split(";"), int(weight))
    return reading.tidy()


def flame_graph(path):
    """The width of each name's boxes, in the picture that flamegraph.pl draws."""
    picture = ElementTree.fromstring(output_of("perl", FLAMEGRAPH, "--minwidth=0", path))
    widths = Counter()
    for title in picture.iterfind(".//{*}title"):
        name, width = re.fullmatch(r"(.*) \(([\d,]+) samples, .*\)", title.text).groups()
        widths[name] += int(width.replace(",", ""))
    return widths


@functools.cache
def speedscope_folder():
    tool("bash", "-c", 'source "$0" && install_speedscope', ROOT / "scripts/common.sh")
    return ROOT / "build/npm/node_modules/speedscope/dist/release"


def speedscope(path):
    document = json.loads(path.read_text())
    schema = speedscope_folder() / "file-format-schema.json"
    jsonschema.validate(document, json.loads(schema.read_text()))
    [profile] = document["profiles"]
    assert sum(profile["weights"]) == profile["endValue"] - profile["startValue"]
    reading = Reading(text=profile["name"])
    for sample, weight in zip(profile["samples"], profile["weights"], strict=True):
        reading.add_stack([document["shared"]["frames"][i]["name"] for i in sample], weight)
    return reading.tidy()


def pprof(path, *options):
    reading = Reading(text=output_of("go", "tool", "pprof", "-top", "-nodefraction=0",
                                     "-symbolize=none", *options, path))
    for own, total, name in re.findall(r"(?m)^ *(\d+) +\S+ +\S+% +(\d+) +\S+%?  (.*)$",
                                       reading.text):
        reading.own[name] += int(own)
        reading.total[name] += int(total)
    return reading.tidy()


def callgrind(path, *options):
    reading = Reading()
    for figures, is_inclusive in [(reading.own, "no"), (reading.total, "yes")]:
        reading.text = output_of("callgrind_annotate", "--threshold=100", "--auto=no",
                                 "--show-percs=no", f"--inclusive={is_inclusive}", *options, path)
        rows = reading.text.partition("file:function\n")[2]
        for cost, name in re.findall(r"(?m)^ *([\d,]+)(?: +[\d,.]+)* +[^:]*:(.*) \[[^[]*\]$", rows):
            figures[name] += int(cost.replace(",", ""))
    return reading.tidy()


def gprof(path, elf, prefix="arm-none-eabi-"):
    symbols = path.with_name("symbols")
    symbols.write_text(output_of(f"{prefix}nm", elf).replace(" W ", " T ") + "fffffffe T end\n")
    reading = Reading(text=output_of(f"{prefix}gprof", "-b", "-p", "-S", symbols, elf, path))
    for own, calls, name in re.findall(
            r"(?m)^ *[\d.]+ +[\d.]+ +([\d.]+) +(?:(\d+) +[\d.]+ +[\d.]+ +)?(.*)$", reading.text):
        reading.own[name] += float(own)
        reading.calls[name] += int(calls or 0)
    return reading.tidy()


def csv_rows(path):
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file, strict=True))
    assert not [row for row in rows if None in row or None in row.values()]
    return rows


class Markdown(HTMLParser):
    """As GitHub's parser renders it, with raw HTML let through so that it can be seen."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.tables, self.prose, self.open = set(), [], "", []
        self.feed(output_of("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e",
                            "strikethrough", "-e", "tasklist", "-e", "footnotes", path))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.open.append(tag)
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("th", "td"):
            self.tables[-1][-1].append("")

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_comment(self, data):
        self.tags.add("comment")

    def handle_data(self, data):
        if {"th", "td"} & set(self.open):
            self.tables[-1][-1][-1] += data
        self.prose += " " if "code" in self.open else data

    def rows(self, last_heading):
        return [dict(zip(table[0], row, strict=True)) for table in self.tables
                if table[0][-1] == last_heading for row in table[1:]]


@dataclass
class Slice:
    process: str
    track: str
    stack: list
    start_ns: int
    args: dict
    end_ns: int = -1

    @property
    def name(self):
        return self.stack[-1]


class Trace:
    """Insists on what Perfetto does: on each track, time never runs back and slices nest."""

    def __init__(self, path):
        events = json.loads(path.read_text())["traceEvents"]
        self.processes = {e["pid"]: e["args"]["name"] for e in events
                          if e["ph"] == "M" and e["name"] == "process_name"}
        tracks = {(e["pid"], e["tid"]): e["args"]["name"] for e in events
                  if e["ph"] == "M" and e["name"] == "thread_name"}
        self.slices, self.instants = [], [e for e in events if e["ph"] == "i"]
        [self.notes] = ["\n".join(e["args"]["notes"]) for e in self.instants if "args" in e]
        stacks, times = {track: [] for track in tracks}, Counter()
        for event in (e for e in events if e["ph"] in "BE"):
            track, ns = (event["pid"], event["tid"]), round(event["ts"] * 1000)
            assert ns >= times[track]
            times[track] = ns
            if event["ph"] == "E":
                assert event["name"] == stacks[track][-1].name
                stacks[track].pop().end_ns = ns
                continue
            above = stacks[track][-1].stack[-300:] if stacks[track] else []
            self.slices.append(Slice(self.processes[event["pid"]], tracks[track],
                                     [*above, event["name"]], ns, event["args"]))
            stacks[track].append(self.slices[-1])
        assert not any(stacks.values())

    def reading(self, process=""):
        reading = Reading(text=self.notes)
        for part in self.slices:
            if "self_cycles" in part.args and part.process.startswith(process):
                reading.add_stack(part.stack, part.args["self_cycles"])
                reading.calls[part.name] += part.args.get("calls", 1)
        return reading.tidy()


def in_speedscope(browser, path):
    """The first rows of its Sandwich view, as {name: (total, self)} in its own words."""
    loader = path.with_name("loader.js")
    content = base64.b64encode(path.read_bytes()).decode()
    loader.write_text(f"speedscope.loadFileFromBase64({json.dumps(path.name)}, '{content}')")
    browser.open(speedscope_folder() / "index.html", f"localProfilePath={loader}&view=sandwich")
    rows = WebDriverWait(browser.driver, 60, 0.05).until(lambda _: browser.script(
        "return [...document.querySelectorAll('tr')].filter(row => row.querySelector('td'))"
        ".map(row => [...row.cells].map(cell => cell.textContent))"))
    return {name: (total.split()[0], own.split()[0]) for total, own, name in rows}
