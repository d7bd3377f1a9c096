# SPDX-License-Identifier: MIT
"""Traces with real times: of a whole run, of a loop's iterations, and of a halted board."""

import json
from collections import Counter

import pytest

from readers import Trace
from toolchain import ROOT, Source

RTOS = ROOT / "examples/rtos"
SAVED = ROOT / "tests/saved/1"

TICKING = """#include "board.h"
    volatile int sink, ticks;
    __attribute__((noipa)) void first(void) { sink++; }
    __attribute__((noipa)) void second(void) { sink++; sink++; }
    __attribute__((noipa)) void delay(int n)
    { __asm__ volatile("1: subs %0, #1; bne 1b" : "+r"(n)); }
    __attribute__((noipa)) void step(void) { second(); delay(300000); first(); sink++; }
    void SysTick_Handler(void) { ticks++; }
    int main(void) {
        first();
        step();
        board_start_systick(10000);
        while (ticks < 5) __asm__("wfi");
        return 0;
    }"""

MANY_CALLS = """volatile int sink;
    __attribute__((noipa)) void work(int n) { while (n--) sink++; }
    __attribute__((noipa)) void turn(int i) { work(i == 140000 ? 5000 : i % 3); sink++; }
    int main(void) { for (int i = 0; i < 150000; i++) turn(i); return 0; }"""

TAIL_CHAIN = """volatile int left = 3000;
    void ping(void);
    __attribute__((noipa)) void pong(void) { if (left--) ping(); }
    __attribute__((noipa)) void ping(void) { if (left--) pong(); }
    int main(void) { ping(); return left + 1; }"""


@pytest.fixture
def traced(cycspan, tmp_path):
    """The trace, and the profile of a second run that nothing watched."""
    def run(elf, *options, status=0):
        options = (elf, "--clock", "1G", *options)
        said = cycspan("run", *options, "-o", tmp_path / "a.trace.json", status=status).stderr
        trace = Trace(tmp_path / "a.trace.json")
        trace.said = said
        return trace, cycspan.run(*options, status=status)
    return run


def figures(profile, key):
    return +Counter({row["name"]: row[key] for row in profile["functions"]})


def assert_is_whole(trace, profile):
    assert trace.reading().own == figures(profile, "self_cycles")
    assert max(part.end_ns for part in trace.slices) == profile["total"]["cycles"]
    assert all(part.end_ns - part.start_ns == part.args["cycles"] for part in trace.slices)


def test_a_run_shows_each_call_when_it_happened(firmware, traced):
    trace, profile = traced(firmware(TICKING))
    assert_is_whole(trace, profile)
    assert [part.stack[-2:] for part in trace.slices if "main" in part.stack[:-1]][:5] == [
        ["main", "first"], ["main", "step"], ["step", "second"], ["step", "delay"],
        ["step", "first"]]
    ticks = [part for part in trace.slices if part.name == "SysTick_Handler"]
    assert {part.track for part in ticks} == {"SysTick"}
    assert [b.start_ns - a.start_ns for a, b in zip(ticks, ticks[1:])] == [10000] * 4
    assert "NOT" not in str(trace.processes) and trace.said == ""


def test_a_skipped_delay_takes_its_time_in_an_iteration(firmware, cycspan):
    profile = cycspan.run(firmware(TICKING), "--iteration", "step")
    assert profile["loop"]["longest_cycles"] == profile.function("step")["max_cycles"] > 900000


def test_times_follow_the_clock(firmware, cycspan, tmp_path):
    cycspan("run", firmware(TICKING), "--clock", "3M", "-o", tmp_path / "a.trace.json")
    ticks = [part.start_ns for part in Trace(tmp_path / "a.trace.json").slices
             if part.name == "SysTick_Handler"]
    assert ticks[3] - ticks[0] == 10**7


def test_each_task_has_a_track_and_one_shows_which_runs(firmware, traced):
    trace, profile = traced(firmware(
        Source((RTOS / "main.c").read_text(), flags=["-finstrument-functions"]),
        RTOS / "scheduler.c", RTOS / "profiling.c", core=True, cflags=[f"-I{RTOS}"]),
        "--until", "cysp_stop")
    assert_is_whole(trace, profile)
    calls = trace.reading().calls
    assert {name: calls[name] for name in figures(profile, "calls")} == figures(profile, "calls")
    turns = [part for part in trace.slices if part.track == "[running]"]
    assert all(a.end_ns == b.start_ns for a, b in zip(turns, turns[1:]))
    for context in profile["contexts"]:
        assert context["cycles"] == sum(part.args["cycles"] for part in turns
                                        if part.name == context["name"])


def test_from_begins_the_trace(firmware, traced):
    trace, profile = traced(firmware(TICKING), "--from", "delay")
    assert_is_whole(trace, profile)
    assert [part.stack[-3:] for part in trace.slices if part.start_ns == 0][-1] == [
        "main", "step", "delay"]
    assert "second" not in trace.reading().calls


def test_a_long_chain_of_tail_calls_still_nests(firmware, traced):
    assert_is_whole(*traced(firmware(TAIL_CHAIN)))


def test_a_fault_ends_the_trace_and_is_told(firmware, traced):
    trace, profile = traced(firmware("""__attribute__((noipa)) void bad(void) { __builtin_trap(); }
        int main(void) { bad(); return 0; }"""), status=3)
    assert_is_whole(trace, profile)
    assert "Fault" in trace.processes[1] and profile["end_reason"] in trace.notes
    assert [part.args["flags"] for part in trace.slices if part.name == "bad"] == ["open"]


def test_a_long_run_keeps_its_start_and_its_longest_calls(firmware, traced):
    trace, profile = traced(firmware(MANY_CALLS))
    calls = [part for part in trace.slices if part.track == "main"]
    [gap] = [part for part in trace.slices if "left out" in part.name]
    longest_left_out = int(gap.name.split()[4])
    assert 100000 <= len(calls) + 1 <= 200000
    assert all(part.args["cycles"] > longest_left_out for part in calls
               if part.start_ns > gap.start_ns)
    assert f"({figures(profile, 'calls').total() - len(calls):,} in all)" in trace.said
    slowest = max((part for part in calls if part.name == "work"), key=lambda p: p.args["cycles"])
    assert slowest.args["cycles"] == profile.function("work")["max_cycles"]
    assert slowest.stack[-3:] == ["main", "turn", "work"] and slowest.start_ns > gap.start_ns


def test_iterations_are_shown_side_by_side(cycspan, tmp_path):
    said = cycspan("report", SAVED / "timeline.json", "-o", tmp_path / "a.trace.json").stderr
    trace = Trace(tmp_path / "a.trace.json")
    profile = json.loads((SAVED / "timeline.json").read_text())
    for process, iteration in zip(["Worst", "Typical"], profile["loop"]["iterations"], strict=True):
        assert trace.reading(process).own.total() == iteration["cycles"]
        starts = [part.start_ns for part in trace.slices
                  if part.process.startswith(process) and "self_cycles" in part.args]
        assert sorted(starts) == sorted(round(part["start"] * 1e9 / profile["clock_hz"])
                                        for part in iteration["slices"] if not part.get("is_mark"))
    assert "no timeline" not in said


def test_a_run_can_trace_its_worst_iteration(firmware, traced):
    trace, profile = traced(firmware(MANY_CALLS), "--iteration", "turn", "--budget", "1000")
    assert trace.processes[1].startswith("Worst iteration, number 140,001")
    assert trace.reading("Worst").total["turn"] == profile.function("turn")["max_cycles"]
    assert [e["ts"] for e in trace.instants if "budget" in e["name"]] == [1, 1]


def test_an_iteration_shows_what_interrupted_it(firmware, cycspan, tmp_path):
    elf = firmware(TICKING.replace("first();\n", "board_start_systick(100000);\n"))
    profile = cycspan.run(elf, "--iteration", "step")
    cycspan("report", "-", "-o", tmp_path / "a.trace.json", input=profile.process.stdout)
    turns = [part for part in Trace(tmp_path / "a.trace.json").slices
             if part.track == "[running]" and part.process.startswith("Worst")]
    assert [part.name for part in turns] == ["main", "SysTick"] * 9 + ["main"]
    assert sum(part.args["cycles"] for part in turns) == profile["loop"]["longest_cycles"]


def test_marks_lateness_and_last_events_with_no_known_rate(cycspan, tmp_path):
    profile = json.loads((SAVED / "timeline.json").read_text())
    worst = profile["loop"]["iterations"][0]
    worst["late_cycles"] = 40
    worst["slices"].append({"context": worst["context"], "function": None, "label": "here",
                            "caller": None, "start": worst["cycles"], "end": worst["cycles"],
                            "is_mark": True})
    profile |= {"time": "unknown", "last_events": [
        {"cycles_before": before, "context": "main", "kind": kind, "name": "f"}
        for before, kind in [(2500, "enter"), (0, "exit")]]}
    said = cycspan("report", "-", "-o", tmp_path / "a.trace.json", input=json.dumps(profile)).stderr
    trace = Trace(tmp_path / "a.trace.json")
    assert {"here": worst["cycles"] / 1000, "main: enter f": 0, "main: exit f": 2.5}.items() <= {
        event["name"]: event["ts"] for event in trace.instants}.items()
    assert [part.end_ns for part in trace.slices if part.name == "late"] == [40]
    assert "1 ns stands for a cycle" in said and "1 ns is a cycle" in trace.processes[1]
