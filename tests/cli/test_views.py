# SPDX-License-Identifier: MIT
"""The terminal's views. Counts come from the source of views.c, and cycles from the JSON."""

import csv
import json
import os
import re
import shutil
import struct
import subprocess
import termios
import time
from collections import Counter

import pytest

from pages import flat, function
from terminal import on_terminal
from toolchain import ROOT, Source, tool

SOURCES = ["views.c", "views_twin.c"]
TEXT = (ROOT / "tests/firmware/views.c").read_text().splitlines()
EVERY_VIEW = ["--tree", "--group", "file", "--inlined", "--callers", "filter", "--callees", "main",
              "--annotate", "filter"]
ESCAPE = re.compile(r"\033\[[\d;]*m")


@pytest.fixture(scope="module")
def elf(firmware):
    return firmware(*SOURCES)


@pytest.fixture(scope="module")
def profile(cycspan, elf):
    return cycspan.run(elf)


@pytest.fixture(scope="module")
def saved(profile, elf):
    path = elf.with_suffix(".json")
    path.write_text(profile.process.stdout)
    return path


@pytest.fixture
def show(cycspan, saved):
    return lambda *options, **more: cycspan("report", saved, *options, **more).stdout


def grid(text, title=None):
    """The rows of the first grid after the title, by heading. Numbers become numbers."""
    lines = text.splitlines()
    lines = lines[next(i for i, line in enumerate(lines) if line.startswith(title or "")):]
    start = next(i for i, line in enumerate(lines) if line.split()[:1] == ["share"])
    headings = list(re.finditer(r"\S+( \S+)*", lines[start]))
    left = {"flags", "function", "caller", "callee", "file", "library", "context", "source", "note",
            "main stall", "inlined", "instruction", "stalls in a run"}
    starts = [0] + [after.start() if after[0] in left
                    else before.end() + 1 if before[0] not in left else None
                    for before, after in zip(headings, headings[1:])]
    rows = []
    for line in lines[start + 1:]:
        if not line or re.match(r"\.\.\. and|[A-Z]", line):
            break
        cuts = [cut if cut is not None else line.ljust(heading.end()).rfind(" ", 0, heading.end())
                for cut, heading in zip(starts, headings)]
        cells = [line[a:b].rstrip() for a, b in zip(cuts, cuts[1:] + [None])]
        rows.append({heading[0]: cell if heading[0] in left
                     else cell.strip() if heading[0] == "address" else number(cell.strip())
                     for heading, cell in zip(headings, cells)})
    return rows


def number(cell):
    return int(cell.replace(",", "")) if re.fullmatch(r"[\d,]+", cell) else cell


def column(rows, key):
    return [row[key] for row in rows]


def prose(text):
    return " ".join(text.split())


def twin(profile, file):
    return next(row for row in profile["functions"]
                if row["name"] == "helper" and row["file"].endswith("/" + file))


def label(row):
    return f"helper @{row['address']:#x}" if row["name"] == "helper" else row["name"]


def line_of(words):
    return next(index for index, line in enumerate(TEXT, 1) if words in line)


@pytest.mark.parametrize("key, field", [("self", "self_cycles"), ("total", "total_cycles"),
                                        ("calls", "calls"), ("max", "max_cycles")])
def test_every_list_of_functions_follows_the_sort(show, profile, key, field):
    rows = sorted(profile["functions"], key=lambda row: (-row[field], -row["self_cycles"]))
    assert column(grid(show("--sort", key)), "function") == [label(row) for row in rows]
    sheet = csv.DictReader(show("--sort", key, "--format", "csv").splitlines())
    assert column(sheet, "name") == column(rows, "name")
    markdown = show("--sort", key, "--top", 3, "--format", "markdown").split("more rows")[0]
    assert re.findall(r"`([^`]+)` \|$", markdown, re.M) == [label(row) for row in rows[:3]]


@pytest.mark.parametrize("options, names", [
    (["--filter", "FI"], ["fibonacci", "filter"]),
    (["--filter", "*_handler", "--filter", "main"], ["PendSV_Handler", "Reset_Handler", "main"]),
    (["--filter", "f*", "--exclude", "bona"], ["filter"]),
    (["--filter", "[exception entry]"], ["[exception entry]"]),
    (["--filter", "file:views_twin.c", "--exclude", "helper"], ["twin_work"]),
    (["--filter", "file:examples/board"], ["Reset_Handler", "board_exit"]),
    (["--filter", "library:board"], ["Reset_Handler", "board_exit"]),
])
def test_filters_choose_rows_and_own_up_to_the_rest(cycspan, elf, show, profile, options, names):
    text = cycspan("run", elf, "--sort", "name", *options).stdout
    assert column(grid(text), "function") == names
    rest = [row["self_cycles"] for row in profile["functions"] if row["name"] not in names]
    share = 100 * sum(rest) / profile["total"]["cycles"]
    assert f"The filter leaves out {len(rest)} rows with {share:.1f}%." in text
    sheet = csv.DictReader(show("--format", "csv", *options).splitlines())
    assert sorted(column(sheet, "name")) == names


def test_a_filter_that_leaves_nothing_says_so(show):
    assert "The filter leaves out 11 rows with 100.0%." in show("--filter", "file:twin.c")


def test_the_tree_has_each_path_with_its_calls(show, profile):
    rows = grid(show("--tree"), "Call tree")
    own, other = (label(twin(profile, file)) for file in SOURCES)
    assert [(row["calls"], row["function"]) for row in rows] == [
        ("", "main (thread)"),
        (1, "`-Reset_Handler"),
        (1, "  |-main"),
        (50, "  | |-control"),
        (50, "  | | |-filter"),
        (50, f"  | | `-{own}"),
        (1, "  | |-fibonacci"),
        (176, "  | | `-fibonacci"),
        (50, "  | `-twin_work"),
        (100, f"  |   `-{other}"),
        (1, "  `-board_exit"),
        ("", "PendSV (handler)"),
        (1, "|-PendSV_Handler"),
        (1, "| `-filter"),
        ("-", "`-[exception entry]"),
    ]
    assert sum(row["self"] or 0 for row in rows) == profile["total"]["cycles"]
    assert rows[3]["total"] == profile.function("control")["total_cycles"]
    assert rows[1]["flags"] == "open"


def test_a_tree_is_cut_to_its_costliest_paths_or_to_a_filter(show):
    def names(*options):
        return [name.strip(" |`-") for name in column(grid(show("--tree", *options)), "function")]

    assert names("--top", 4)[1:] == ["Reset_Handler", "main", "control", "filter"]
    assert "... and 9 more paths" in show("--tree", "--top", 4)
    assert [name[:6] for name in names("--filter", "twin")[2:]] == ["main", "twin_w", "helper"]
    assert names("--exclude", "main", "--exclude", "Pend") == [
        "main (thread)", "Reset_Handler", "board_exit", "PendSV (handler)", "[exception entry]"]


def test_a_very_deep_tree_stays_narrow(cycspan):
    depth = 20_000
    text = cycspan("report", "-", "--tree", "--top", "all", input=json.dumps({
        "schema": 1, "source": "modelled", "total": {"cycles": depth},
        "contexts": [{"name": "main", "kind": "main", "cycles": depth}],
        "functions": [{"name": "f", "address": 2, "calls": depth, "self_cycles": depth,
                       "total_cycles": depth}],
        "nodes": [{"parent": i - 1 if i else None, "function": 0, "context": 0, "calls": 1,
                   "self_cycles": 1} for i in range(depth)]})).stdout
    assert text.endswith(f" [{depth - 1}] f\n") and max(map(len, text.splitlines())) < 200


def test_callers_and_callees_add_up_to_the_total(show, profile):
    each = profile.function("filter")["max_cycles"]
    rows = grid(show("--callers", "filter"))
    assert [(row["caller"], row["calls"], row["cycles"], row["per call"]) for row in rows] == [
        ("control", 50, 50 * each, each), ("PendSV_Handler", 1, each, each)]
    rows = grid(show("--callees", "main"))
    assert [(row["callee"], row["calls"]) for row in rows] == [
        ("control", 50), ("fibonacci", 1), ("twin_work", 50), ("[self]", "-")]
    assert sum(column(rows, "cycles")) == profile.function("main")["total_cycles"]
    (row,) = grid(show("--callers", "PendSV_Handler"))
    assert (row["caller"], row["share"]) == ("[no caller]", "100.0%")


def test_recursion_is_counted_once(show, profile):
    rows = grid(show("--callers", "fibonacci"))
    assert [(row["caller"], row["calls"], row["cycles"]) for row in rows] == [
        ("main", 1, profile.function("fibonacci")["total_cycles"]), ("fibonacci", 176, "-")]


@pytest.mark.parametrize("key", ["file", "library"])
def test_groups_sum_their_functions(show, profile, key):
    expected = Counter()
    for row in profile["functions"]:
        expected[row.get(key, row["name"]).removeprefix(f"{ROOT}/")] += row["self_cycles"]
    rows = grid(show("--group", key, "--top", "all"))
    assert [(row[key], row["self"]) for row in rows if row[key][0] != " "] == expected.most_common()
    assert sum(row[key][0] == " " for row in rows) == 10
    assert next(row for row in rows if "board" in row[key])["flags"] == "open"


def test_a_function_is_split_among_its_contexts(show, profile):
    rows = grid(show("--group", "context", "--filter", "filter"))
    each = profile.function("filter")["max_cycles"]
    assert [(row["context"], row["calls"], row["self"]) for row in rows] == [
        ("main", 50, 50 * each), ("  filter", 50, 50 * each), ("PendSV", 1, each),
        ("  filter", 1, each)]


def test_inlined_functions_get_the_cycles_that_addr2line_puts_in_them(cycspan, firmware):
    elf = firmware(*SOURCES, memory={"FLASH": 0x08000000})
    profile = cycspan.run(elf)
    found = tool("arm-none-eabi-addr2line", "-fse", elf,
                 *(hex(row["address"]) for row in profile["addresses"])).splitlines()
    cycles = Counter()
    for row, name, place in zip(profile["addresses"], found[::2], found[1::2]):
        cycles[name, place.split(":")[0]] += row["cycles"]
    rows = {row["function"]: row for row in grid(cycspan("run", elf, "--inlined").stdout)}
    scale = rows[f"scale @views.c:{line_of('int32_t scale(')}"]
    assert (scale["self"], scale["inlined"]) == (cycles["scale", "views.c"], "in filter and 1 more")
    assert rows["scale @views_twin.c:7"]["self"] == cycles["scale", "views_twin.c"]
    assert rows["weigh"]["self"] == cycles["weigh", "views.c"] > 0
    assert rows["filter"]["self"] == cycles["filter", "views.c"]
    assert rows["filter"]["with inlined"] - rows["filter"]["self"] == rows["weigh"]["with inlined"]
    assert sum(column(rows.values(), "self")) == profile["total"]["cycles"]


def test_an_annotation_has_the_source_and_objdumps_instructions(cycspan, elf, profile):
    text = cycspan("run", elf, "--annotate", "filter").stdout
    cycles = profile.function("filter")["self_cycles"]
    lines = grid(text, "By line")
    assert column(lines, "source") == TEXT[line_of("int32_t filter(") - 1:][:8]
    assert sum(row["cycles"] or 0 for row in lines) == cycles
    hottest = max(lines, key=lambda row: row["cycles"] or 0)
    dividing = sum(row.get("multi_cycle", 0) for row in profile["addresses"]
                   if profile["functions"][row["function"]]["name"] == "filter")
    assert hottest["line"] == line_of("+= weigh")
    assert hottest["main stall"] == f"{dividing / hottest['cycles']:.0%} multi-cycle"
    assert column(grid(text, "Inlined in"), "function") == ["weigh"]

    listing = tool("arm-none-eabi-objdump", "--disassemble=filter", "--no-show-raw-insn", elf)
    expected = [(address, name.removesuffix(".n"))
                for address, name in re.findall(r"^ +(\w+):\t(?!nop)(\w\S*)", listing, re.M)]
    rows = grid(text, "By instruction")
    assert [(row["address"], row["instruction"].split()[0].removesuffix(".w")) for row in rows] == [
        (address, name.removesuffix(".w")) for address, name in expected]
    assert sum(column(rows, "cycles")) == cycles and set(column(rows, "runs")) == {51, 51 * 16}
    branch = next(row for row in rows if row["instruction"].startswith("bne"))
    assert branch["stalls in a run"] == f"+{15 / 16:.2f} branch refill"


def test_cycles_with_no_address_or_no_line_are_named(cycspan, profile):
    edited = json.loads(profile.process.stdout)
    first, second, *_ = (row for row in edited["addresses"]
                         if edited["functions"][row["function"]]["name"] == "filter")
    edited["addresses"].remove(first)
    second["location"] = None
    text = cycspan("report", "-", "--annotate", "filter", input=json.dumps(edited)).stdout
    assert f"{first['cycles']} of its self cycles have no address" in text
    assert f"no line to code with {second['cycles']} cycles" in text
    del edited["addresses"]
    assert "saved without" in cycspan("report", "-", "--inlined", input=json.dumps(edited)).stdout


def test_mutual_recursion_owns_up_to_overlapping_shares(cycspan, firmware):
    elf = firmware("""volatile int sink; int odd(int);
        __attribute__((noipa)) int even(int n) { return sink = n ? odd(n - 1) : 1; }
        __attribute__((noipa)) int odd(int n) { return sink = n ? even(n - 1) : 0; }
        int main(void) { return even(9); }""")
    text = cycspan("run", elf, "--callers", "even", "--callees", "even").stdout
    assert [(row["caller"], row["calls"], row["share"]) for row in grid(text)] == [
        ("main", 1, "100.0%"), ("odd", 4, "-")]
    assert "The shares overlap" in text


def test_an_inlined_function_is_annotated_across_its_hosts(show):
    text = show("--annotate", "views.c:scale")
    assert "where it is inlined" in text and "in 2 functions" in text
    (ran,) = [row for row in grid(text, "By line") if row["cycles"]]
    assert ran["source"] == TEXT[line_of("value * 1000") - 1]


def test_a_long_annotation_keeps_its_costliest_rows(show):
    text = show("--annotate", "filter", "--top", 1)
    assert column(grid(text, "By line"), "line") == [line_of("+= weigh")]
    assert "multi-cycle" in grid(text, "By instruction")[0]["stalls in a run"]
    assert "... and 4 more lines" in text and "... and 15 more instructions" in text
    assert column(grid(show("--annotate", "filter", "--top", 2), "By instr"), "address")[1] == "..."


def test_a_saved_profile_gives_every_view_again_and_holds_no_source(cycspan, elf, show, saved):
    live = cycspan("run", elf, *EVERY_VIEW).stdout
    assert show("--elf", elf, *EVERY_VIEW) == live
    assert show(*EVERY_VIEW).split("By instruction")[0] == live.split("By instruction")[0]
    assert "With the --elf" in show(*EVERY_VIEW)
    assert "sum +=" not in saved.read_text() and "sdiv" not in saved.read_text()


def test_sources_that_have_moved_or_changed(cycspan, profile, tmp_path):
    moved = profile.process.stdout.replace(str(ROOT), "/gone/job")

    def annotate(*options, **more):
        return cycspan("report", "-", "--annotate", "filter", *options, input=moved, **more).stdout

    text = annotate(cwd=tmp_path)
    assert "--source DIR" in text and line_of("+= weigh") in column(grid(text, "By line"), "line")
    assert "    sum += weigh(tap);" in annotate("--source", ROOT, cwd=tmp_path)
    assert "    sum += weigh(tap);" in annotate(cwd=ROOT)

    copy = tmp_path / "tests/firmware/views.c"
    shutil.copytree(ROOT / "tests/firmware", copy.parent)
    odd = "\r\n".join(TEXT).replace("    ", "\t").replace("(tap);", "(tap); // \033[2J")
    copy.write_bytes(b"\xef\xbb\xbf" + odd.encode())
    assert "          sum += weigh(tap); // \\x1b[2J\n" in annotate("--source", tmp_path)
    copy.write_text("\n" * 3 + "\n".join(TEXT))
    assert "seems to have changed" in annotate("--source", tmp_path)


def test_two_static_functions_of_one_name_can_each_be_chosen(cycspan, show, saved, profile):
    for file, caller in zip(SOURCES, ["control", "twin_work"]):
        address = twin(profile, file)["address"]
        for name in [f"{file}:helper", f"firmware/{file}:helper", f"helper @{address:#x}",
                     f"helper@{address:#x}", f"{address:#x}", f"{address + 1:#x}"]:
            assert column(grid(show("--callers", name)), "caller") == [caller]
    said = cycspan("report", saved, "--annotate", "helper", status=2).stderr
    assert all(f"({twin(profile, file)['address']:#x}, {file})" in said for file in SOURCES)


NAMES = Source("""
    #define KEEP __attribute__((noipa))
    volatile int sink;
    namespace dsp {
    struct Filter { KEEP void step(int) { sink = 1; } KEEP void step(float) { sink = 2; }
                    KEEP void reset() { sink = 0; } };
    template <class T> KEEP T twice(T value) { return value + value; }
    }
    KEEP void legacy() asm("_ZN4core3fmt5write17h0123456789abcdefE");
    KEEP void mangled() asm("_RNvNtCs1234_5motor3pid6update");
    void legacy() { sink = 3; }
    void mangled() { sink = 4; }
    extern "C" KEEP void plain() { sink = 5; }
    extern "C" void plain_alias() __attribute__((alias("plain")));
    int main() { dsp::Filter f; f.step(1); f.step(1.f); f.reset(); legacy(); mangled(); plain();
                 return dsp::twice(0); }
    """, "names.cc")


def test_cxx_and_rust_names_are_shown_and_taken_as_people_write_them(cycspan, firmware):
    elf = firmware(NAMES)
    for name, spellings in {
        "dsp::Filter::reset()": ["dsp::Filter::reset", "Filter::reset", "_ZN3dsp6Filter5resetEv"],
        "dsp::Filter::step(float)": ["dsp::Filter::step(float)"],
        "int dsp::twice<int>(int)": ["dsp::twice", "twice<int>"],
        "core::fmt::write": ["core::fmt::write", "write"],
        "motor::pid::update": ["pid::update", "_RNvNtCs1234_5motor3pid6update"],
        "plain": ["plain_alias"],
    }.items():
        for spelling in spellings:
            assert f"\nCallers of {name}\n" in cycspan("run", elf, "--callers", spelling).stdout
    said = cycspan("run", elf, "--annotate", "dsp::Filter::step", status=2).stderr
    assert "step(int)" in said and "step(float)" in said
    assert "did you mean reset?" in cycspan("run", elf, "--annotate", "resett", status=2).stderr


@pytest.mark.parametrize("options, words", [
    (["--annotate", "fliter"], "did you mean filter?"),
    (["--annotate", "wiegh"], "did you mean weigh?"),
    (["--callers", "weigh"], "--inlined"),
    (["--sort", "totl"], "did you mean total?"),
    (["--group", "files"], "did you mean file?"),
    (["--tree", "--format", "json"], "table or markdown"),
    (["--filter", "main", "--format", "folded"], "table, markdown and csv"),
    (["--filter", "main", "--format", "csv", "--section", "contexts"], "are for functions"),
    (["--tree", "--sort", "calls"], "its own order"),
    (["--group", "file", "--sort", "total"], "do not add up"),
    (["--inlined", "--sort", "calls"], "has no calls"),
    (["--annotate", "main", "--filter", "x"], "one whole function"),
    (["--source", "."], "is for --annotate"),
])
def test_a_request_that_cannot_be_met_names_the_cure(cycspan, saved, options, words):
    done = cycspan("report", saved, *options, status=2)
    assert words in done.stderr and done.stdout == ""


@pytest.fixture(scope="module")
def rounds(cycspan, firmware):
    """rounds(flag) gives the ELF and the log of 100 calls of `often` and 10 of `seldom`."""
    def run(**options):
        options["cflags"] = ["-DROUNDS=1", "-DAFTER_ROUND=DUMP", *options.get("cflags", [])]
        elf = firmware("live_rounds.c", **options)
        cycspan("run", elf, "--console", elf.with_suffix(".log"))
        return elf.with_suffix(".log"), "--elf", elf
    return run


def test_a_measured_profile_has_groups_and_says_what_it_lacks(cycspan, rounds):
    log = rounds(instrument=True)
    text = cycspan("report", *log, "--group", "file", "--tree", "--annotate", "often").stdout
    assert [row["calls"] for row in grid(text) if row["file"] == "  often"] == [100]
    assert "no record of who called whom: the core keeps one row" in text
    assert "no cycles by instruction or line: hooks time whole calls" in text
    text = cycspan("report", *log, "--group", "context", "--callers", "often", "--inlined").stdout
    assert column(grid(text), "context") == ["main"] and "does not split" in text
    assert text.count("This profile has no") == 2
    done = cycspan("report", log[0], "--group", "file", "--filter", "file:*.c")
    assert "No source files are known" in done.stdout and "matches nothing" in done.stderr


@pytest.mark.parametrize("cycles, words", [(700, ["300 cycles (30.0%)"]), (1000, [])])
def test_cycles_in_no_context_are_owned_up_to(cycspan, cycles, words):
    content = flat(function("f", 2, 1, 1000, 1000), source="measured",
                   contexts=[{"name": "main", "kind": "main", "cycles": cycles}])
    text = cycspan("report", "-", "--group", "context", input=json.dumps(content)).stdout
    assert re.findall("The other (.*) are in no listed context", text) == words


def test_call_counts_have_callers_and_groups_but_no_cycles(cycspan, rounds):
    log = rounds(core=True, cflags=["-pg"], config={"ARCS": 64})
    text = cycspan("report", *log, "--callees", "main", "--tree", "--group", "file").stdout
    assert [(row["callee"], row["calls"], row["share"]) for row in grid(text, "Callees")] == [
        ("often", 100, "90.9%"), ("seldom", 10, "9.1%")]
    assert "no call tree: -pg counts" in text
    assert list(grid(text, "Calls by file")[1].items())[1:] == [
        ("calls", 100), ("functions", ""), ("file", "  often")]
    done = cycspan("report", *log, "--sort", "total", "--exclude", "often")
    assert "sorted by calls" in done.stderr and "often" not in done.stdout
    assert "main -> seldom" in done.stdout


def test_samples_are_annotated(cycspan, elf, profile, tmp_path):
    ran = grid(cycspan("run", elf, "--annotate", "filter").stdout, "By instruction")
    divide = next(row for row in ran if row["instruction"].startswith("sdiv"))
    pcs = [int(divide["address"], 16)] * 3 + [profile.function("filter")["address"]]
    trace = tmp_path / "trace.swo"
    trace.write_bytes(b"".join(struct.pack("<BI", 0x17, pc) for pc in pcs))
    command = ["report", trace, "--elf", elf, "--sample-period", 100]
    text = cycspan(*command, *EVERY_VIEW[:-4], "--annotate", "filter").stdout
    assert [(row["samples"], row["instruction"]) for row in grid(text, "By instruction")] == [
        (1, ran[0]["instruction"]), (3, divide["instruction"])]
    assert grid(text, "Self cycles, with")[0]["share"] == "75.0%"
    assert "flags: estimate" in text and "a sample tells only where the core was" in text
    assert "sorted by self" in cycspan(*command, "--sort", "calls").stderr


def test_without_debug_information_instructions_are_still_annotated(cycspan, elf, tmp_path):
    tool("arm-none-eabi-strip", "-g", "-o", tmp_path / "bare.elf", elf)
    text = cycspan("run", tmp_path / "bare.elf", "--annotate", "filter", "--inlined").stdout
    assert text.count("build with -g") == 2 and len(grid(text, "By instruction")) == 16


def test_without_capstone_only_the_text_of_instructions_is_missing(cycspan, elf, tmp_path):
    for version in (4, 5, 6):
        (tmp_path / f"libcapstone.so.{version}").touch()
    text = cycspan("run", elf, "--annotate", "filter", env={"LD_LIBRARY_PATH": tmp_path}).stdout
    assert "Install Capstone" in text and "sdiv" not in text
    assert grid(text, "By instruction")[0]["stalls in a run"] == "+1 memory access"


def test_capture_shows_a_view_and_keeps_the_profile_if_a_name_is_wrong(cycspan, rounds, tmp_path):
    log, *elf = rounds(instrument=True)

    def capture(*options):
        board, device = os.openpty()
        words = [cycspan.path, "capture", "--serial", os.ttyname(device), *elf, *options]
        with subprocess.Popen(words, cwd=tmp_path, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT) as process:
            while termios.tcgetattr(device)[3] & termios.ICANON and process.poll() is None:
                time.sleep(0.005)
            os.write(board, log.read_bytes())
            said = process.communicate(timeout=60)[0]
        os.close(board)
        os.close(device)
        return said

    assert "  often" in column(grid(capture("--group", "library")), "library")
    watched = capture("--watch", "--count", "1", "--filter", "file:live_rounds.c",
                      "--exclude", "often", "-o", "all.json")
    assert " seldom" in watched and " often" not in watched
    assert "did you mean often?" in capture("--annotate", "oftne")  # before any reading
    assert "lists only what ran" in capture("--annotate", "Reset_Handler")  # it has no hooks
    for kept in ("all.json", *tmp_path.glob("cycspan-*.json")):
        assert cycspan.report(tmp_path / kept).function("often")["calls"] == 100
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("view", [["--tree"], ["--inlined"], ["--group", "context"],
                                  ["--callers", "filter"], ["--annotate", "filter"],
                                  ["--annotate", "weigh"]])
def test_flags_and_a_bad_end_show_in_every_view(cycspan, profile, view):
    flagged = json.loads(profile.process.stdout) | {"end": "fault", "losses": {"table_full": 2}}
    flagged["functions"][profile["functions"].index(profile.function("filter"))]["flags"] = [
        "lower_bound"]
    body, rest = cycspan("report", "-", *view, input=json.dumps(flagged)).stdout.split("\nFlags\n")
    assert "Fault: see below" in body and "lower_bound" in body and "table_full (2)" in rest


@pytest.mark.parametrize("width", [40, 60, 80, 200])
def test_every_view_fits_the_terminal_and_keeps_its_reasons(cycspan, elf, width):
    shown = on_terminal([cycspan.path, "run", elf, *EVERY_VIEW], width)
    assert max(map(len, shown.splitlines())) <= width
    assert not any(line.endswith(" ") for line in shown.splitlines())
    assert "+0.94 branch refill" in prose(shown)


def test_a_shortened_name_keeps_what_tells_it_apart(cycspan, profile, tmp_path):
    path = tmp_path / "long.json"
    path.write_text(profile.process.stdout.replace('"helper"', f'"{"helper" * 20}"'))
    shown = on_terminal([cycspan.path, "report", path], 80)
    assert all(f"... @{twin(profile, file)['address']:#x}\n" in shown for file in SOURCES)


@pytest.mark.parametrize("view", [[], EVERY_VIEW])
def test_colour_is_only_for_a_terminal_and_changes_no_text(cycspan, saved, show, tmp_path, view):
    command = [cycspan.path, "report", saved, *view]
    coloured, plain = on_terminal(command, NO_COLOR=""), on_terminal(command, NO_COLOR="1")
    assert "\033[1;31m" in coloured and ESCAPE.sub("", coloured) == plain and "\033" not in plain
    assert on_terminal(command, NO_COLOR="", TERM="dumb") == plain
    assert "\033" not in on_terminal([*command, "--format", "markdown"], NO_COLOR="")
    on_terminal([*command, "-o", tmp_path / "report.txt"], NO_COLOR="")
    assert (tmp_path / "report.txt").read_text() == show(*view, env={"TERM": "xterm"})
    assert "\033" not in show(*view, env={"TERM": "xterm"})


def test_names_stay_text_in_every_view(cycspan, profile):
    hostile = profile.process.stdout
    for name in ("control", "weigh", "PendSV"):
        hostile = hostile.replace(f'"{name}"', f'"{name}\\u001b[2J\\n"')
    hostile = hostile.replace("views.c", "\\u001bv.c")
    text = cycspan("report", "-", *EVERY_VIEW, input=hostile).stdout
    assert "\033" not in text and "weigh\\x1b[2J\\x0a" in text
