# SPDX-License-Identifier: MIT
"""What every export must do with awkward names, awkward trees, bad endings and failed writes."""

import fcntl
import gzip
import json
import os
import random
import re
import resource
import signal
import subprocess
from collections import Counter

import pytest

import readers
from toolchain import ROOT

FILES = {"csv": "a.csv", "markdown": "a.md", "folded": "a.folded", "callgrind": "callgrind.out.12",
         "pprof": "a.pb.gz", "speedscope": "a.speedscope.json", "trace": "a.trace.json",
         "gmon": "gmon.out"}
READERS = {"folded": readers.folded, "speedscope": readers.speedscope, "pprof": readers.pprof,
           "callgrind": readers.callgrind, "trace": lambda path: readers.Trace(path).reading()}
NAMES = [
    "plain", "(3)", "(1) plain", "a;b", "[u8; 32]", "two\nlines", "fn=(1)\r", "ends in 12", " lead",
    "trail ", " ", "# comment", "\x1b[2J\x07", "\u202egnp", "é→", 'q"uo,te', "back\\", "a\\|b",
    "x|y",
    "=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", "a;=1", 'a;"=1', "<script>x</script>", "<!-- c",
    "`tick`", "``", "`" * 90, "*em*", "_em_", "~~gone~~", "[a](b)", "![a](b)", "[^1]", "&amp;",
    "@team", "#12", "GH-12", "deadbeef", ":smile:", "$x$", "www.example.com", "a@example.com",
    "https://example.com", "1. item", "1) item", "+ item", "===", "---",
    "(1", ": x", "... x", "- item", "> quote", "f<int>(int)", "f<int>(long)"]


def made(names, nodes, **changes):
    """A profile of nodes (parent, function, self cycles), with totals found by walking up."""
    own, total, calls = Counter(), Counter(), Counter()
    for place, (_, function, cycles) in enumerate(nodes):
        own[function] += cycles
        calls[function] += 1
        above = set()
        while place is not None and len(nodes) < 1000:
            place, caller, _ = nodes[place]
            above.add(caller)
        total.update(dict.fromkeys(above, cycles))
    return {"schema": 1, "source": "modelled", "clock_hz": 10**9, "total": {"cycles": own.total()},
            "contexts": [{"name": "main", "kind": "main", "cycles": own.total()}],
            "functions": [{"name": name, "address": 16 * (i + 1), "calls": calls[i],
                           "self_cycles": own[i], "total_cycles": total[i]}
                          for i, name in enumerate(names)],
            "nodes": [{"parent": parent, "function": function, "context": 0, "calls": 1,
                       "self_cycles": cycles} for parent, function, cycles in nodes], **changes}


SMALL = made(["main", "work"], [(None, 0, 5), (0, 1, 7)])
AWKWARD = made(NAMES, [(None if i == 0 else 0, i, 100 + i) for i in range(len(NAMES))])


@pytest.fixture
def export(cycspan, tmp_path):
    def write(profile, format, *options, **more):
        path = tmp_path / FILES[format]
        done = cycspan("report", "-", "-o", path, *options, input=json.dumps(profile), **more)
        return path, done.stderr
    return write


def unspelled(text):
    return re.sub(rb"\\x(..)", lambda code: bytes.fromhex(code[1].decode()), text.encode()).decode()


def has_control_codes(text):
    return bool(re.search("[\x00-\x09\x0b-\x1f\x7f\u202e]", text))


@pytest.mark.parametrize("format", READERS)
def test_each_name_comes_back_with_its_own_cycles(export, format):
    own = READERS[format](export(AWKWARD, format)[0]).own
    assert not has_control_codes("".join(own).replace("\n", "\0"))
    assert {unspelled(name): cycles for name, cycles in own.items()} == {
        name: 100 + i for i, name in enumerate(NAMES)}


def test_flamegraph_draws_each_name(export):
    widths = readers.flame_graph(export(AWKWARD, "folded")[0])
    assert {unspelled(name): width for name, width in widths.items()} == {
        "all": AWKWARD["total"]["cycles"],
        **{row["name"].translate(str.maketrans("<>", "()")): row["total_cycles"]  # its own habit
           for row in AWKWARD["functions"]}}


@pytest.mark.parametrize("format", READERS)
def test_namesakes_stay_apart(export, format):
    profile = made(["main", "init", "init"], [(None, 0, 1), (0, 1, 2), (0, 2, 4)])
    assert READERS[format](export(profile, format)[0]).own == {
        "main": 1, "init @0x20": 2, "init @0x30": 4}


def test_no_csv_cell_is_a_formula(export):
    path = export(AWKWARD, "csv")[0]
    names = {int(row["self_cycles"]) - 100: row["name"] for row in readers.csv_rows(path)}
    assert [unspelled(names[i]).replace("'", "") for i in range(len(NAMES))] == NAMES
    assert names[NAMES.index("plain")] == "plain" and names[NAMES.index("=1+1")] == "'=1+1"
    assert not re.search(r'(?m)(^|[,;])[ "]*[-=+@]', path.read_text())


def everywhere(name):
    """A profile of every part, with the name as each of its texts."""
    profile = json.loads((ROOT / "tests/saved/1/timeline.json").read_text())
    keys = {"name", "tag", "profiler", "caller", "callee", "file", "firmware", "cpu", "clock",
            "build"}

    def replace(value):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(item, (dict, list)):
                replace(item)
            elif key in keys and isinstance(item, str):
                value[key] = name
    replace(profile)
    profile["functions"][0]["flags"] = ["estimate"]
    return profile | {"notes": [name], "losses": {name: 1}, "statistics": {name: 1}, "end": "fault",
                      "end_reason": name, "backtrace": [name, name]}


def test_markdown_shows_each_name_as_it_is(export):
    page = readers.Markdown(export(AWKWARD, "markdown", "--top", "all")[0])
    assert [unspelled(row["function"]) for row in page.rows("function")] == NAMES[::-1]


def test_no_text_becomes_markup_or_a_link(export):
    for name in NAMES:
        path = export(everywhere(name), "markdown")[0]
        page = readers.Markdown(path)
        assert page.tags == {"h3", "p", "ul", "li", "code", "table", "thead", "tbody", "tr", "th",
                             "td"}, name
        assert not re.search(r"[@#$&`]|GH-|deadbeef|:smile|example", page.prose), name
        assert not has_control_codes(path.read_text())


@pytest.mark.parametrize("format", FILES)
def test_no_text_breaks_a_line_or_steers_the_terminal(export, format):
    path, said = export(everywhere("x\nfn=(1) y\n0x0 0 9;\x1bc\u202e"), format)
    assert not has_control_codes(said) and all(
        line.startswith("cycspan: ") for line in said.splitlines())
    if format not in ("gmon", "pprof"):
        assert not has_control_codes(path.read_text())
    if format in READERS:
        reading = READERS[format](path)
        assert reading.own.total() == 37175 * (2 if format == "trace" else 1)
        assert not has_control_codes(reading.text)


@pytest.mark.parametrize("format", READERS)
@pytest.mark.parametrize("seed", range(4))
def test_random_recursive_trees_keep_their_totals(export, format, seed):
    rng = random.Random(seed)
    nodes = [(rng.choice([None, *range(i)][-6:]) if i % 40 else None, rng.randrange(6),
              rng.randrange(50)) for i in range(120)]
    profile = made(list("abcdef"), nodes)
    path, said = export(profile, format)
    reading = READERS[format](path)
    for key, figures in [("self_cycles", reading.own), ("total_cycles", reading.total)]:
        assert {name: figures[name] for name in "abcdef"} == {
            row["name"]: row[key] for row in profile["functions"]}
    assert "recursion" not in said


@pytest.mark.parametrize("format", FILES)
def test_a_tree_100000_deep_gives_a_file_in_proportion(export, format):
    nodes = [(i - 1 if i else None, i % 7, 1) for i in range(100000)]
    path, said = export(made(list("abcdefg"), nodes), format)
    assert path.stat().st_size < 20e6
    is_cut = format in ("folded", "speedscope", "pprof")
    assert ("more than 256 frames (99,744)" in said) == is_cut
    if format in ("folded", "pprof", "callgrind"):
        assert READERS[format](path).own == Counter("abcdefg"[node[1]] for node in nodes)


@pytest.mark.parametrize("format", FILES)
@pytest.mark.parametrize("end", ["fault", "cut_short"])
def test_what_qualifies_the_numbers_is_in_the_file_or_else_said(export, format, end):
    profile = made(["main", "work"], [(None, 0, 5), (0, 1, 7)], end=end, end_reason="it stopped",
                   losses={"table_full": 3}, notes=["Mind this."])
    profile["functions"][1]["flags"] = ["lower_bound"]
    path, said = export(profile, format)
    if format in ("callgrind", "pprof", "trace"):
        said = READERS[format](path).text
    told = path.read_text() if format == "markdown" else said
    for words in ["modelled cycles", "table_full", "lower_bound", "work", "it stopped", "Mind this",
                  end.replace("_", " ").capitalize()]:
        assert words in told


def test_a_run_tells_its_fault_once(firmware, cycspan, tmp_path):
    elf = firmware("int main(void) { __builtin_trap(); }")
    said = cycspan("run", elf, "-o", tmp_path / "a.folded", status=3).stderr
    assert said.count("Fault") == 1


@pytest.mark.parametrize("format", FILES)
def test_a_profile_with_no_rows_gives_a_file_that_opens(export, format):
    path = export(made([], []), format)[0]
    if format in ("folded", "speedscope", "trace"):
        assert not READERS[format](path).own
    assert path.stat().st_size or format == "folded"


@pytest.mark.parametrize("name, format", [
    *((name, format) for format, name in FILES.items()), ("callgrind.out", "callgrind"),
    ("A.TRACE.JSON", "trace"), ("trace.json", "json"), ("a.pprof", "pprof"),
    ("backtrace.json", "json"), ("callgrind.out.json", "json"), ("a.csv.txt", "table")])
def test_the_files_name_chooses_the_format(cycspan, tmp_path, name, format):
    cycspan("report", "-", "-o", tmp_path / name, input=json.dumps(SMALL))
    cycspan("report", "-", "-o", tmp_path / "b.bin", "--format", format, input=json.dumps(SMALL))
    assert (tmp_path / name).read_bytes() == (tmp_path / "b.bin").read_bytes()


@pytest.mark.parametrize("format", ["pprof", "gmon"])
def test_binary_goes_to_a_pipe_but_not_to_a_terminal(cycspan, format):
    def write(*options, **streams):
        return subprocess.run([cycspan.path, "report", "-", "--format", format, *options],
                              input=json.dumps(SMALL).encode(), stderr=subprocess.PIPE, **streams)
    piped = write(stdout=subprocess.PIPE, check=True).stdout
    assert b"work" in gzip.decompress(piped) if format == "pprof" else piped.startswith(b"gmon")
    screen, device = os.openpty()
    for done in [write(stdout=device), write("-o", os.ttyname(device))]:
        assert done.returncode == 2 and b"not for a terminal" in done.stderr
    os.close(device)
    os.close(screen)


ONLY_CALLS = {"schema": 1, "source": "measured", "untimed": True, "total": {},
              "functions": [{"name": "f", "address": 2, "calls": 3, "untimed": True}]}


@pytest.mark.parametrize("profile, format, options, message", [
    (ONLY_CALLS, "trace", [], "only calls"), (ONLY_CALLS, "gmon", [], "CYSP_CFG_ARCS"),
    (SMALL, "csv", ["--section", "counters"], "no counters: give --section one of functions, con"),
    (SMALL, "csv", ["--section", "counter"], "counters"),
    (SMALL, "folded", ["--section", "counters"], "add --format csv"),
    (SMALL | {"total": {"cycles": str(2**63)}}, "pprof", [], "2^63"),
    (SMALL | {"nodes": [SMALL["nodes"][0] | {"calls": 2**60}]}, "gmon", [], "so many calls")])
def test_a_refusal_keeps_the_old_file(export, tmp_path, profile, format, options, message):
    (tmp_path / FILES[format]).write_text("old")
    path, said = export(profile, format, *options, status=2)
    assert message in said and said.count("\n") == 1
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_run_refuses_before_it_starts(firmware, cycspan):
    elf = firmware('#include "board.h"\nint main(void) { board_write(0, "ran", 3); return 0; }')
    said = cycspan("run", elf, "--format", "csv", "--section", "operators", status=2).stderr
    assert said.startswith("cycspan: a run has no operators")


def test_calls_that_were_not_timed_are_not_shown_as_free(export):
    profile = made(["main"], [(None, 0, 5)]) | {"nodes": []}
    profile["functions"] += ONLY_CALLS["functions"]
    path, said = export(profile, "folded")
    assert path.read_text() == "main 5\n" and "counted but not timed (1)" in said


@pytest.mark.parametrize("format", FILES)
def test_a_write_that_fails_keeps_the_old_file(export, cycspan, tmp_path, format):
    (tmp_path / FILES[format]).write_text("old")
    path, said = export(AWKWARD, format, status=2,
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)))
    assert "File too large" in said
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
    said = cycspan("report", "-", "--format", format, "-o", "/dev/full", status=2,
                   input=json.dumps(AWKWARD)).stderr
    assert "No space left" in said


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_the_write_keeps_the_old_file(cycspan, tmp_path, number):
    """The kernel sends it, as the first bytes reach a file in the folder."""
    path = tmp_path / "a.folded"
    path.write_text("old")
    folder = os.open(tmp_path, os.O_RDONLY)
    with subprocess.Popen([cycspan.path, "report", "-", "-o", path], stdin=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        fcntl.fcntl(folder, fcntl.F_SETSIG, number)
        fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_MODIFY)
        fcntl.fcntl(folder, fcntl.F_SETOWN, process.pid)
        process.communicate(json.dumps(SMALL).encode())
    os.close(folder)
    assert process.returncode == -number
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
