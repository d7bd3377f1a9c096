# SPDX-License-Identifier: MIT
"""Real profiles of each source, read back by the tools for which they are exported."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

import readers
from browser import Browser
from toolchain import ROOT, Source

RTOS = ROOT / "examples/rtos"
SAVED = ROOT / "tests/saved/1"
TIMED = ["modelled", "measured", "sampled", "events"]
STACK_READERS = {"folded": readers.folded, "speedscope": readers.speedscope,
                 "pprof": readers.pprof, "callgrind": readers.callgrind}

WORK = """volatile int sink;
static inline __attribute__((always_inline)) void twice(int i) { sink += i; sink += i; }
__attribute__((noipa)) void work(int n) {
    for (int i = 0; i < n; i++)
        twice(i);
}
__attribute__((noipa)) int fib(int n) { work(1); return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__attribute__((noipa)) void SVC_Handler(void) { work(7); sink++; }
int main(void) { work(30000); fib(9); SVC_Handler(); __asm__("svc 0"); return 0; }
"""

THREE_IN_A_RING = """volatile int sink;
    void a(int n);
    __attribute__((noipa)) void c(int n) { a(n - 1); sink++; }
    __attribute__((noipa)) void b(int n) { c(n); sink++; }
    __attribute__((noipa)) void a(int n) { if (n) b(n); sink++; }
    int main(void) { a(5); return 0; }"""


@dataclass
class Subject:
    path: Path
    elf: Path

    def __post_init__(self):
        self.profile = json.loads(self.path.read_text())

    def figures(self, key, only_functions=False):
        rows = self.profile["functions"]
        names = Counter(row["name"] for row in rows)
        return +Counter({
            row["name"] + (f" @{row['address']:#x}" if names[row["name"]] > 1 else ""):
                row.get(key, 0) for row in rows if row["address"] or not only_functions})


@pytest.fixture(scope="module")
def subjects(firmware, cycspan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("subjects")

    def both(name, elf):
        cycspan("run", elf, "--console", folder / "log", "-o", folder / f"{name}-run.json")
        cycspan("report", folder / "log", "--elf", elf, "-o", folder / f"{name}.json")
        return Subject(folder / f"{name}-run.json", elf), Subject(folder / f"{name}.json", elf)

    tasks, measured = both("tasks", firmware(
        Source((RTOS / "main.c").read_text(), flags=["-finstrument-functions"]),
        RTOS / "scheduler.c", RTOS / "profiling.c", core=True, cflags=[f"-I{RTOS}"]))
    work, sampled = both("work", firmware(WORK, "sample_timer.c", libc="nano", core=True,
                                          opt="-O1", cflags=["-g"]))
    _, untimed = both("counts", firmware(
        ROOT / "examples/call_counts/main.c", core=True, config={"ARCS": 64},
        cflags=(ROOT / "core/flags/count-gcc").read_text().split()))
    return {"modelled": tasks, "measured": measured, "sampled": sampled, "untimed": untimed,
            "work": work, "events": Subject(SAVED / "functions.json", SAVED / "functions.elf")}


@pytest.fixture
def export(cycspan, subjects, tmp_path):
    """Gives the subject, the file, and standard error."""
    def write(name, format, *options):
        path = tmp_path / f"out.{format}"
        said = cycspan("report", subjects[name].path, "--format", format, "-o", path, *options)
        return subjects[name], path, said.stderr
    return write


def of_functions(figures):
    return {name: figure for name, figure in figures.items() if not name.startswith("[")}


@pytest.mark.parametrize("format", STACK_READERS)
@pytest.mark.parametrize("name", ["modelled", "work"])
def test_self_and_inclusive_cycles_are_ours(export, name, format):
    subject, path, said = export(name, format)
    reading = STACK_READERS[format](path)
    assert reading.own == subject.figures("self_cycles")
    assert reading.own.total() == subject.profile["total"]["cycles"]
    assert of_functions(reading.total) == subject.figures("total_cycles", only_functions=True)
    assert "call tree" not in said


@pytest.mark.parametrize("format", STACK_READERS)
@pytest.mark.parametrize("name", ["measured", "sampled", "events"])
def test_with_no_tree_the_stacks_are_flat_and_say_so(export, name, format):
    subject, path, said = export(name, format)
    reading = STACK_READERS[format](path)
    assert reading.own == reading.total == subject.figures("self_cycles")
    assert reading.own.total() == subject.profile["total"]["cycles"]
    assert "no call tree" in said
    assert f"{subject.profile['source']} cycles" in said + reading.text


@pytest.mark.parametrize("format", STACK_READERS)
def test_counted_calls_are_the_weights_of_an_untimed_profile(export, format):
    subject, path, said = export("untimed", format)
    reading = STACK_READERS[format](path)
    assert reading.own == subject.figures("calls")
    assert reading.own["find"] == 200
    assert "weights are calls" in said


def test_arcs_become_callers(export):
    assert "main;find 200\n" in export("untimed", "folded")[1].read_text()
    callers = readers.callgrind(export("untimed", "callgrind")[1], "--tree=caller").text
    assert re.search(r"< .*:main \(200x\).*\n.*\* .*:find", callers)


@pytest.mark.parametrize("format", [*STACK_READERS, "trace"])
def test_totals_that_folded_recursion_changes_are_owned_up_to(firmware, cycspan, tmp_path, format):
    saved, path = tmp_path / "ring.json", tmp_path / "out"
    cycspan("run", firmware(THREE_IN_A_RING), "-o", saved)
    said = cycspan("report", saved, "--format", format, "-o", path).stderr
    reading = STACK_READERS.get(format, lambda path: readers.Trace(path).reading())(path)
    ours = Subject(saved, None).figures("total_cycles")
    assert [name for name in ours if ours[name] != reading.total[name]] == ["c"]
    assert "some functions (1), such as c" in said


def test_callgrind_annotate_gives_shares_of_the_run(export):
    subject, path, _ = export("work", "callgrind")
    share = 100 * subject.figures("total_cycles")["main"] / subject.profile["total"]["cycles"]
    text = readers.output_of("callgrind_annotate", "--inclusive=yes", "--auto=no", path)
    assert re.search(rf"\( ?{share:.2f}%\) +\S*:main ", text)


def test_callgrind_annotate_lists_a_function_once_from_the_projects_folder(export, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = readers.callgrind(export("modelled", "callgrind")[1], "--tree=caller").text
    assert len(re.findall(r"\* +\S*:scheduler_start\b", text)) == 1
    assert re.search(r"< .*:main \(1x\).*\n.*\* +examples/rtos/scheduler.c:scheduler_start", text)


@pytest.mark.parametrize("format", [*STACK_READERS, "trace", "gmon"])
def test_lists_that_a_format_leaves_out_are_named(export, format):
    subject, _, said = export("events", format)
    for section in ["operators", "counters", "snapshots"]:
        assert (f"{section} are left out" in said) == bool(subject.profile.get(section))
    assert "are left out: the table" in said
    assert "are left out: the table" not in export("work", format)[2]


def test_flamegraph_draws_our_totals(export):
    subject, path, _ = export("modelled", "folded")
    widths = readers.flame_graph(path)
    assert widths.pop("all") == subject.profile["total"]["cycles"]
    assert of_functions(widths) == subject.figures("total_cycles", only_functions=True)


def test_contexts_stay_apart(export):
    subject, path, _ = export("modelled", "folded")
    awake = [row for row in subject.profile["contexts"] if row["kind"] != "sleep"]
    assert len(awake) > 4
    totals = readers.folded(path).total
    assert all(totals[f"[context {row['name']}]"] == row["cycles"] for row in awake)
    reading = readers.pprof(export("modelled", "pprof")[1], "-tagfocus=context=^SysTick$")
    assert [reading.own.total()] == [row["cycles"] for row in awake if row["name"] == "SysTick"]


@pytest.mark.parametrize("name, index, key", [
    ("modelled", "calls", "calls"), ("measured", "calls", "calls"),
    ("sampled", "samples", "samples")])
def test_pprof_has_other_figures(export, name, index, key):
    subject, path, _ = export(name, "pprof")
    assert readers.pprof(path, f"-sample_index={index}").own == subject.figures(key)


def test_flat_profiles_carry_their_events(export):
    subject, path, _ = export("events", "pprof")
    event = subject.profile["events"][0]["name"]
    counts = +Counter({row["name"]: row["events"][0]["self"]
                       for row in subject.profile["functions"] if "events" in row})
    assert counts and readers.pprof(path, f"-sample_index={event}").own == counts
    path = export("events", "callgrind")[1]
    assert readers.callgrind(path, f"--show={event}").own == counts
    assert readers.callgrind(path, "--show=Calls").own == subject.figures("calls")
    rows = readers.csv_rows(export("events", "csv")[1])
    assert +Counter({row["name"]: int(row[f"{event}.self"] or 0) for row in rows}) == counts


def test_callgrind_has_every_call(export):
    _, path, _ = export("work", "callgrind")
    text = readers.callgrind(path, "--tree=caller").text
    callers = re.search(r"((?:.* < .*\n)+).* \* .*:work ", text)[1]
    # fib(9) makes 109 calls of itself, the first included.
    assert dict(re.findall(r":(\w+) \((\d+)x\)", callers)) == {
        "main": "1", "fib": "109", "SVC_Handler": "2"}


@pytest.mark.parametrize("name", ["work", "sampled"])
def test_inlined_code_counts_at_the_line_that_calls_it(export, name):
    subject, path, _ = export(name, "callgrind")
    text = readers.output_of("callgrind_annotate", "--auto=yes", "--show-percs=no", path)
    shown = int(re.search(r"(?m)^ *([\d,]+) +twice\(i\);$", text)[1].replace(",", ""))
    work = [row["name"] for row in subject.profile["functions"]].index("work")
    expected = sum(
        row["cycles"] for row in subject.profile["addresses"] if row["function"] == work
        and re.search(r":2\b.*\n.*:5\b", readers.output_of(
            "arm-none-eabi-addr2line", "-i", "-e", subject.elf, hex(row["address"]))))
    assert shown == expected > subject.figures("self_cycles")["work"] / 2


def test_pprof_has_the_lines_of_a_sampled_profile(export):
    subject, path, _ = export("sampled", "pprof")
    lines = readers.pprof(path, "-lines").own
    assert re.fullmatch(r"work \S+:5", lines.most_common(1)[0][0])
    assert lines.total() == subject.profile["total"]["cycles"]


@pytest.mark.parametrize("name", [*TIMED, "work"])
def test_gprof_finds_our_cycles(export, name):
    subject, path, said = export(name, "gmon")
    reading = readers.gprof(path, subject.elf)
    assert "counts as 1 cycles" in reading.text
    assert sorted(reading.own.values()) == sorted(subject.figures("self_cycles", True).values())
    for row in subject.profile["functions"]:
        if row["address"] == 0 and row["self_cycles"]:
            assert f"{row['name']} has no address, so its {row['self_cycles']:,} cycles" in said


def test_gprof_finds_our_calls(export):
    subject, path, said = export("work", "gmon")
    reading = readers.gprof(path, subject.elf)
    assert reading.calls["work"] == 112
    assert reading.own["work"] == subject.figures("self_cycles")["work"]
    assert "only calls from a known caller" in said
    graph = readers.output_of("arm-none-eabi-gprof", "-b", "-q", subject.elf, path)
    assert re.search(r"1\+108 +fib", graph)
    subject, path, said = export("untimed", "gmon")
    reading = readers.gprof(path, subject.elf)
    assert not reading.own
    assert reading.calls == subject.figures("calls") - Counter(SysTick_Handler=10**6)
    assert "some functions (1) show fewer" in said


@pytest.mark.parametrize("factor, unit, size", [(1000, "cycles", 1), (10**4, "kcycles", 10**3),
                                                (10**8, "Mcycles", 10**6)])
def test_gprof_holds_a_long_run(cycspan, subjects, tmp_path, factor, unit, size):
    profile = json.loads(subjects["work"].path.read_text())
    for row in profile["addresses"]:
        row["cycles"] *= factor
    for row in profile["functions"] + profile["nodes"]:
        row["self_cycles"] *= factor
        row["calls"] *= 10**8
    path = tmp_path / "gmon.out"
    said = cycspan("report", "-", "-o", path, input=json.dumps(profile)).stderr
    reading = readers.gprof(path, subjects["work"].elf)
    assert f" {unit}." in reading.text and ("rounded" in said) == (size > 1)
    assert reading.own["work"] * size == subjects["work"].figures("self_cycles")["work"] * factor
    assert reading.calls["work"] == 112 * 10**8
    assert path.stat().st_size < 2e6


@pytest.mark.parametrize("name", [*TIMED, "untimed"])
def test_csv_has_each_row_and_invents_no_figure(export, name):
    subject, path, said = export(name, "csv")
    rows = readers.csv_rows(path)
    by_place = {(row["name"], int(row["address"] or "0", 16)): row for row in rows}
    assert len(by_place) == len(rows) == len(subject.profile["functions"])
    for ours in subject.profile["functions"]:
        row = by_place[ours["name"], ours["address"]]
        for key in ["self_cycles", "total_cycles", "samples"] + ["calls"] * (ours["address"] > 0):
            assert row.get(key, "") == str(ours.get(key, ""))
        for key in ["min_cycles", "max_cycles"]:
            assert row.get(key, "") == (str(ours[key]) if ours.get("has_extremes") else "")
        assert (row["flags"], row["source"]) == (",".join(ours["flags"]), subject.profile["source"])
    costs = [int(row.get("self_cycles") or 0) for row in rows]
    assert costs == sorted(costs, reverse=True)
    assert ("--section also has" in said) == (name != "sampled")


@pytest.mark.parametrize("section, keys", [
    ("operators", ["profiler", "position", "tag", "runs", "total_cycles", "max_cycles"]),
    ("operator_tags", ["tag", "position", "runs", "total_cycles"]),
    ("counters", ["name", "kind", "events", "total", "hz", "mean_ns", "p99_ns"]),
    ("snapshots", ["name", "spans", "cycles"]), ("arcs", ["caller", "callee", "calls"]),
    ("contexts", ["name", "kind", "cycles"])])
def test_csv_reaches_the_other_lists(export, section, keys):
    subject, path, _ = export("events", "csv", "--section", section)
    for ours, row in zip(subject.profile[section], readers.csv_rows(path), strict=True):
        for key in keys:
            assert row.get(key, "") == ("" if ours.get(key) is None else str(ours[key]))
        for event in ours.get("events", []) if section != "counters" else []:
            assert row[f"{event['name']}.count"] == str(event.get("count", ""))


@pytest.mark.parametrize("name", TIMED)
def test_markdown_has_the_tables_figures(export, name):
    subject, path, _ = export(name, "markdown", "--top", "all")
    page = readers.Markdown(path)
    own = +Counter({row["function"]: int(row["self"].replace(",", ""))
                    for row in page.rows("function") if "self" in row})
    assert own == subject.figures("self_cycles")
    assert f"{own.total():,} {subject.profile['source']} cycles" in page.prose
    assert [(row["operator"], row["total"]) for row in page.rows("operator")] == [
        (row["tag"], f"{row['total_cycles']:,}") for row in subject.profile.get("operators", [])]


@pytest.mark.parametrize("name", TIMED)
def test_a_trace_with_no_timeline_says_that_it_shows_sums(export, name):
    subject, path, said = export(name, "trace")
    trace = readers.Trace(path)
    assert trace.reading().own == subject.figures("self_cycles")
    assert all("NOT in order of time" in process for process in trace.processes.values())
    assert "no timeline" in said and "no timeline" in trace.notes


def test_speedscope_itself_opens_its_own_format_and_a_trace(firmware, cycspan, tmp_path):
    """At 1 kHz a cycle is a millisecond."""
    run = (firmware(THREE_IN_A_RING), "--clock", "1k")
    ours = cycspan.run(*run)
    browser = Browser()
    try:
        browser.set_screen(600, 400)
        for file, name, unit in [("a.speedscope.json", "b", ""), ("a.trace.json", "main", ".00ms")]:
            cycspan("run", *run, "-o", tmp_path / file)
            rows = readers.in_speedscope(browser, tmp_path / file)
            row = ours.function(name)
            assert [figures for label, figures in rows.items() if label.split()[0] == name] == [
                (f"{row['total_cycles']}{unit}", f"{row['self_cycles']}{unit}")]
    finally:
        browser.close()
