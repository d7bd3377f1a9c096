# SPDX-License-Identifier: MIT
"""The capture reader, on a dump that is written out from docs/capture.md."""

import json
import random

import pytest

from dumps import dump, line

CLEAN = "".join(dump())


@pytest.fixture
def report(cycspan, tmp_path):
    def read(content, *arguments, status=0):
        log = tmp_path / "uart.log"
        log.write_bytes(content if isinstance(content, bytes) else "".join(content).encode())
        if status:
            return " ".join(cycspan("report", log, *arguments, status=status).stderr.split())
        return cycspan.report(log, *arguments)

    return read


def test_reads_every_field(report):
    profile = report(CLEAN)
    keys = ["calls", "self_cycles", "total_cycles", "min_cycles", "max_cycles", "flags"]
    assert {row["address"] or row["name"]: [row[key] for key in keys]
            for row in profile["functions"]} == {
        0x100: [10, 1500, 1500, 100, 200, []],
        0x200: [1, 3 << 32, (3 << 32) + 1500, 0, 0, ["open"]],
        0x300: [2, 0, 16, 7, 9, ["lower_bound", "estimate"]],
        "[untracked]": [0, 500, 500, 0, 0, []],
        "[profiler]": [0, 8000, 8000, 0, 0, []],
    }
    assert profile["total"]["cycles"] == (3 << 32) + 10000
    assert (profile["source"], profile["cpu"], profile["clock_hz"]) == ("measured", "m4", 10**8)
    assert (profile["build"], profile["end"]) == ("c0ffee", "whole")
    assert profile["losses"] == {"abandoned_call": 2}
    assert [(c["name"], c["kind"]) for c in profile["contexts"]] == [("my task*", "task")]


NOISE = random.Random(1).randbytes(300000)
SAVED_AS = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "BOM": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.encode("utf-16"),
    "blank lines": CLEAN.replace("\n", "\n\n \n"),
    "no last newline": CLEAN.rstrip(),
    "one line": CLEAN.replace("\n", ""),
    "prefixes": ["[12:00:01.5] \x1b[32m<inf> a@b:\x1b[0m " + text for text in dump()],
    "colours inside": CLEAN.replace(" 0 ", " \x1b[01;31m\x1b[K0\x1b[m ").replace("*", "\x1b[0m*"),
    "after the tail of another": dump(5, "1")[3:] + dump(),
    "before the head of another": dump() + [dump(1, "2")[0][:30]],
    "in JSON": [f'{{"message": "{text.strip()}"}}\n' for text in dump()],
    "in a JSON array": json.dumps(dump()),
    "other output": "booting\n" + "temperature *21* @cysp\n".join(dump()) + "done",
    "binary noise": NOISE + NOISE[:9999].join(text.encode() for text in dump()) + NOISE,
    "each line twice": [text * 2 for text in dump()],
    "after older dumps": dump(7, "1") + dump(1, "2") + dump(1),
    "after a dump cut by a reset": dump(1, "2")[:3] + dump(1),
    "unknown type and field": [*dump()[:7], line("1abcdef 7 ~ 1 2"),
                               line("1abcdef 8 E 300002710 0 99")],
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_log_as_people_save_it_gives_the_clean_result(report, form):
    assert report(SAVED_AS[form]) == report(CLEAN)


@pytest.mark.parametrize("index", range(9))
@pytest.mark.parametrize("damage", [lambda text: "", lambda text: text.replace("abc", "abd", 1),
                                    lambda text: text[:15] + "tick\n" + text[15:]],
                         ids=["lost", "changed", "broken into"])
def test_a_damaged_line_is_counted_and_spoils_no_other(report, index, damage):
    lines = dump()
    lines[index] = damage(lines[index])
    profile, clean = report(lines), report(CLEAN)
    assert (profile["losses"]["damaged_line"], profile["end"]) == (1, "cut_short")
    rows = [row for row in profile["functions"] if row["address"]]
    assert len(rows) == (2 if 1 <= index <= 3 else 3)
    assert all(row in clean["functions"] for row in rows)


def test_a_whole_dump_beats_a_later_damaged_one_and_says_so(report):
    profile = report(dump(1) + dump(2, "b")[:-2])
    assert profile["functions"] == report(CLEAN)["functions"]
    assert any("1 after it" in note for note in profile["notes"])


def test_two_dumps_are_never_taken_for_one_whole(report):
    assert report(dump(1)[:2] + dump(2, "b")[2:])["end"] == "cut_short"


def test_a_log_that_starts_in_mid_dump_gives_the_rows_that_it_has(report):
    profile, clean = report("".join(dump()[1:])[20:]), report(CLEAN)
    assert (profile["losses"]["damaged_line"], profile["end"]) == (2, "cut_short")
    assert (profile["clock_hz"], profile["build"]) == (10**8, "c0ffee")
    assert profile["functions"] == [row for row in clean["functions"] if row["address"] != 0x100]


@pytest.mark.parametrize("offset", range(0, 400, 57))
def test_a_line_may_straddle_the_readers_blocks(report, offset):
    assert report("." * (65536 - 2048 - offset) + CLEAN) == report(CLEAN)
    assert report("." * (65536 - offset) + CLEAN) == report(CLEAN)


SEVERAL = dump(4, "1")[2:-2] + dump(5, "2") + dump(1, "3")[:4] + dump(1, "4") + dump(2, "5")[1:]


@pytest.mark.parametrize("choice, count, end", [
    ([], 4, "whole"), (["--dump", 2], 2, "whole"), (["--dump", 3], 3, "cut_short"),
    (["--dump", 5], 5, "cut_short")])
def test_any_dump_can_be_chosen(cycspan, choice, count, end):
    profile = cycspan.report("-", *choice, input="".join(SEVERAL))
    assert [row["calls"] for row in profile["functions"] if row["address"] == 0x100] == [count]
    assert profile["end"] == end


def test_dumps_are_listed(cycspan):
    rows = cycspan("report", "-", "--list-dumps", input="".join(SEVERAL)).stdout.splitlines()
    assert [" ".join(row.split()) for row in rows] == [
        "dump since boot cycles lines state",
        "1 4 - 5 unusable: no header",
        "2 5 12,884,911,888 9 whole",
        "3 1 12,884,911,888 4 cut off: at least 1 missing",
        "4 1 12,884,911,888 9 whole",
        "5 2 12,884,911,888 8 1 missing"]


@pytest.mark.parametrize("content, arguments, cause", [
    (SEVERAL, ["--dump", 6], "has no dump 6: its last is 5"),
    (SEVERAL, ["--dump", 1], "without its first line"),
    (SEVERAL, ["--dump", 0], "--dump"),
    (SEVERAL, ["--dump", 1, "--list-dumps"], "makes no profile"),
    (SEVERAL, ["--dump", 1, "--swo"], "are for a log"),
    ("{}", ["--dump", 1], "are for a log"),
    ("hello\n", ["--list-dumps"], "holds no dump"),
])
def test_a_choice_that_cannot_be_met_names_the_cause(report, content, arguments, cause):
    assert cause in report(content, *arguments, status=2)


@pytest.mark.parametrize("content, cause", [
    ("hello\n", "holds no dump"),
    (dump()[1:-2], "without its first line"),
    (CLEAN.replace(" ", "  "), "damaged"),
    ([line("1 0 H anything", version=2)], "format 2"),
    ([line("0 0 H 0 0 0 0"), line("0 1 E 0 0")], "call cysp_start"),
    ([line("1 0 H 0 0 0 1"), line("1 1 E 0 0")], "impossible header"),
    ([dump()[0], line("1abcdef 1 F 101 0 0 1 5 5 5 5"), line("1abcdef 2 i 0 1 9"),
      line("1abcdef 3 E 0 0")], "both a table of functions and a trace ring"),
    ([dump()[0], line("1abcdef fffffff E 0 0")], "more than"),
])
def test_an_unusable_log_names_the_cause(report, content, cause):
    assert cause in report(content, status=2)
