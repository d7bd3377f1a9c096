# SPDX-License-Identifier: MIT
"""Files of each format version keep opening, with the same numbers. Never regenerate them.

They are from tests/firmware/saved.c. Each NAME.json is what `report` made of NAME.log at the time.
"""

import json
import re
import struct

import pytest

from command import Profile
from profiled import calls
from toolchain import ROOT

SAVED = ROOT / "tests/saved"
FIRST = SAVED / "1"
WORDING = {"notes", "clock", "end_reason"}
CALLS = {"step": 10, "layer": 20, "leaf": 21, "IRQ0_Handler": 1}


def assert_holds(now, then, where="the profile"):
    """A later release may add keys, and change no value."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{where} has lost {key}"
            assert_holds(now[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, pair in enumerate(zip(now, then)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert now == then, where


def assert_parts_are_as_the_program_made_them(profile: Profile):
    counters = {row["name"]: row for row in profile["counters"]}
    assert counters["steps"]["events"] == 10
    assert [counters["given"][key] for key in ("total", "min", "max")] == [5500, 100, 1000]
    assert [counters["period"][key] for key in ("samples", "total")] == [9, 9 * 2500]
    assert list(profile["latency"].values()) == [1, 1, 3, 5, 0, 0, 0, 0, 0]
    assert [(row["tag"], row["runs"]) for row in profile["operators"]] == [
        ("CONV_2D", 10), ("SOFTMAX", 10)]
    assert [(row["caller"], row["callee"], row["calls"]) for row in profile["arcs"]] == [
        ("layer", "leaf", 10)]
    assert [row["spans"] for row in profile["snapshots"]] == [10]
    assert profile["statistics"]["samples_taken"] == 10
    assert profile["losses"] == {} and profile["end"] == "whole"


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*.json")),
                         ids=lambda path: str(path.relative_to(SAVED)))
def test_a_saved_profile_keeps_every_value(cycspan, path):
    assert_holds(cycspan.report(path), json.loads(path.read_text()))
    assert "cycles" in cycspan("report", path).stdout


@pytest.mark.parametrize("name", ["functions", "timeline"])
def test_a_capture_gives_the_profile_that_it_gave(cycspan, name):
    then = json.loads((FIRST / f"{name}.json").read_text())
    now = cycspan.report(FIRST / f"{name}.log", "--elf", FIRST / f"{name}.elf")
    assert_holds(now, {key: value for key, value in then.items() if key not in WORDING})


@pytest.mark.parametrize("kind", ["log", "ram"])
def test_the_function_table(cycspan, kind):
    profile = cycspan.report(FIRST / f"functions.{kind}", "--elf", FIRST / "functions.elf")
    assert calls(profile) == CALLS
    leaf = profile.function("leaf")  # its line has these, in hexadecimal
    assert [leaf[f"{key}_cycles"] for key in ("min", "max", "self")] == [0x99, 0x7532, 0x29102]
    assert leaf["events"][0]["self"] == 0x1B5FD
    assert [row["name"] for row in profile["contexts"]] == ["main", "IRQ 0", "motor"]
    assert_parts_are_as_the_program_made_them(profile)


@pytest.mark.parametrize("kind", ["log", "ram"])
def test_the_trace_ring(cycspan, kind):
    profile = cycspan.report(FIRST / f"timeline.{kind}", "--elf", FIRST / "timeline.elf")
    loop = profile["loop"]
    assert (loop["count"], loop["shortest_cycles"], loop["longest_cycles"]) == (10, 0x2A1F, 0x9137)
    worst = loop["iterations"][0]
    assert worst["number"] == 10
    assert {piece["label"] for piece in worst["slices"] if "label" in piece} == {
        "CONV_2D", "SOFTMAX"}
    assert_parts_are_as_the_program_made_them(profile)


def test_samples_beside_a_task_switch_and_no_hooks(cycspan):
    profile = cycspan.report(FIRST / "samples.log")
    assert profile["source"] == "sampled"
    assert sorted(row["samples"] for row in profile["functions"] if "samples" in row) == [2, 8]
    assert sum(row.get("self_cycles", 0) for row in profile["functions"]) == 222678


def test_a_counters_histogram(cycspan):
    """From examples/counters. Its lines have samples in bins 97, 100 and 121."""
    cycle = cycspan.report(FIRST / "histogram.log")["counters"][0]
    assert cycle["histogram_hz"] == 3_200_000_000
    assert cycle["histogram"] == [{"from": 9 << 11, "to": 10 << 11, "count": 478},
                                  {"from": 12 << 11, "to": 13 << 11, "count": 1},
                                  {"from": 9 << 14, "to": 10 << 14, "count": 21}]


def test_a_run(cycspan):
    profile = cycspan.report(FIRST / "run.json")
    assert calls(profile).items() >= CALLS.items()
    turns = 1000 * 55 + 10 * 100 + 50
    assert profile.function("leaf")["self_instructions"] == 2 * turns + 21


def test_the_files_have_every_version_and_every_type_of_line(cycspan):
    headers = "".join(path.read_text() for path in ROOT.glob("core/include/cycspan/*format.h"))
    logs = "".join(path.read_text() for path in SAVED.glob("*/*.log"))
    version = re.search(r"CYSP_FORMAT_VERSION\s+=? ?(\d+)", headers)[1]
    assert set(re.findall(rf"^@cysp{version} \S+ \S+ (\w)", logs, re.MULTILINE)) == set(
        re.findall(r"CYSP_LINE_\w+ = '(\w)'", headers))
    magic, newest = (int(re.search(rf"CYSP_RAM_{name} +(\w+?)U?$", headers, re.MULTILINE)[1], 0)
                     for name in ("MAGIC", "VERSION"))
    memory = b"".join(path.read_bytes() for path in SAVED.glob("*/*.ram"))
    for number in range(1, newest + 1):
        assert struct.pack("<2I", magic, number) in memory, f"no memory dump of version {number}"
    schemas = {json.loads(path.read_text())["schema"] for path in SAVED.glob("*/*.json")}
    assert schemas == set(range(1, cycspan.report(FIRST / "functions.log")["schema"] + 1))
