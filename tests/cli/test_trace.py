# SPDX-License-Identifier: MIT
"""The worst iteration: from the core's trace ring, and from `run --iteration`."""

import json
import random

import pytest

from toolchain import ROOT, Source

EXAMPLE = ROOT / "examples/control_loop"
CAUSES = {
    "SLOW_PATH": "retune_filter ran from filter, which it does not in a typical iteration",
    "INTERRUPT_STORM": "interrupt IRQ 0 ran 41 times, against 1",
    "PREEMPTING_TASK": "task telemetry ran in its place",
    "CRITICAL_SECTION": "late, while erase_flash_page ran in housekeeping",
    "RETRY_LOOP": "bus_try_send was called 32 times from send_command, against 1",
}


def example(firmware, cause, **options):
    scheduler = Source((EXAMPLE / "tasks.c").read_text(), "tasks.c", ["-fno-instrument-functions"])
    return firmware(EXAMPLE / "main.c", scheduler, cflags=[f"-DCAUSE={cause}", f"-I{EXAMPLE}"],
                    **options)


def as_a_terminal_saves_it(text):
    rng = random.Random(5)
    lines = [b"\xef\xbb\xbf"]
    for i, line in enumerate(text.encode().splitlines()):
        lines += [b"[12:00:%02d.123] \x1b[32mI (app) %s\x1b[0m\r\n" % (i % 60, line),
                  rng.randbytes(rng.randrange(20)), b"motor: 1200 rpm\r\n"]
    return b"".join(lines)


@pytest.fixture
def ring(firmware, cycspan, tmp_path):
    """Runs trace_loop.c, and gives its ELF and its log."""
    def run(*cflags, size=64, **options):
        elf = firmware("trace_loop.c", instrument=True, config={"TRACE": size}, cflags=cflags,
                       **options)
        cycspan("run", elf, "--console", tmp_path / "log")
        return elf, tmp_path / "log"
    return run


def name(profile, item):
    return item.get("label") or profile["functions"][item["function"]]["name"]


def assert_adds_up(profile):
    for iteration in profile["loop"]["iterations"]:
        assert sum(part["self_cycles"] for part in iteration["slices"]) == iteration["cycles"]
    assert sum(row["self_cycles"] for row in profile["functions"]) == profile["total"]["cycles"]


@pytest.mark.parametrize("cause", CAUSES)
def test_each_planted_cause_is_named_from_a_noisy_log(firmware, cycspan, tmp_path, cause):
    elf = example(firmware, cause, instrument=True, config={"TRACE": 256})
    log = tmp_path / "uart.log"
    log.write_bytes(as_a_terminal_saves_it(cycspan("run", elf).stderr))
    shown = cycspan("report", log, "--elf", elf).stdout
    assert "First iteration over budget: number 1,234 of 2,000" in shown
    assert CAUSES[cause] in shown
    assert_adds_up(cycspan.report(log, "--elf", elf))


@pytest.mark.parametrize("cause", [c for c in CAUSES if c != "CRITICAL_SECTION"])
def test_run_names_the_cause_with_no_instrumentation(firmware, cycspan, cause):
    elf = example(firmware, cause, config={"ENABLE": 0})
    shown = cycspan("run", elf, "--iteration", "control_step").stdout
    assert "Slowest iteration: number 1,234 of 2,000" in shown
    assert CAUSES[cause] in shown
    assert_adds_up(cycspan.run(elf, "--iteration", "control_step"))


def test_a_budget_keeps_the_first_overrun_and_not_the_slowest(firmware, cycspan):
    elf = example(firmware, "RETRY_LOOP", config={"ENABLE": 0})
    typical = cycspan.run(elf, "--iteration", "control_step")["loop"]["iterations"][1]["cycles"]
    # A try takes about 270 cycles, and iterations 1,229 to 1,234 make 1, 2, 4, 8, 16 and 32.
    loop = cycspan.run(elf, "--iteration", "control_step", "--budget", typical + 1400)["loop"]
    assert (loop["iterations"][0]["number"], loop["overruns"]) == (1232, 3)


@pytest.mark.parametrize("cpu, compiler, opt", [("m0", "gcc", "-O2"), ("m4", "gcc", "-O0"),
                                                ("m4", "gcc", "-O2"), ("m33", "clang", "-Os")])
def test_the_ring_agrees_with_the_machine(ring, cycspan, cpu, compiler, opt):
    elf, log = ring(cpu=cpu, compiler=compiler, opt=opt)
    profile = cycspan.report(log, "--elf", elf)
    machine = cycspan.run(elf, "--iteration", "step")
    worst, typical = profile["loop"]["iterations"]
    assert (profile["loop"]["count"], worst["number"], profile["losses"]) == (60, 40, {})
    slowest, usual = machine["loop"]["iterations"]
    assert worst["cycles"] - typical["cycles"] == pytest.approx(
        slowest["cycles"] - usual["cycles"], abs=8)
    lead = profile["loop"]["causes"][0]
    assert (name(profile, lead), lead["calls"], lead["typical_calls"]) == ("spin", 6, 1)
    # The machine also gives it the code before its enter hook and after its exit hook.
    whole = machine.function("spin")["self_cycles"] / machine.function("spin")["calls"]
    assert 0 < whole - profile.function("spin")["min_cycles"] < 40
    assert [part["label"] for part in worst["slices"] if "label" in part] == [
        "a span, 100% *text*", "unlucky"]
    assert profile["contexts"][worst["context"]]["name"] == "SysTick"
    assert_adds_up(profile)


def test_a_thread_that_holds_off_the_loops_handler_is_named(ring, cycspan):
    elf, log = ring("-DHOLD_OFF")
    shown = cycspan("report", log, "--elf", elf).stdout
    assert "number 21 of 60" in shown
    assert "while hold_off ran in main with interrupts masked" in shown


def test_an_iteration_that_outgrows_the_ring_says_so(ring, cycspan):
    elf, log = ring("-DEXTRA_CALLS=100", size=32)
    profile = cycspan.report(log, "--elf", elf)
    worst = profile["loop"]["iterations"][0]
    assert profile["losses"] == {"ring_overrun": 1}
    assert 0.8 < worst["unrecorded_cycles"] / worst["cycles"] < 0.9
    spin = profile.function("spin")
    assert spin["calls"] == 14 and "lower_bound" in spin["flags"]  # the last 3 events are not its
    assert_adds_up(profile)


def test_a_dump_is_not_torn_and_misses_no_iteration(ring, cycspan, tmp_path):
    elf, log = ring("-DLIVE_DUMP")
    first = tmp_path / "first"
    first.write_text(log.read_text().split("second dump")[0])
    for dump, calls in (first, 6), (log, 11):
        profile = cycspan.report(dump, "--elf", elf)
        assert profile.function("spin")["calls"] == calls
        assert_adds_up(profile)


def test_any_one_line_may_be_lost(ring, cycspan, tmp_path):
    elf, log = ring()
    lines = log.read_text().splitlines()
    for lost in range(1, len(lines)):
        (tmp_path / "cut").write_text("\n".join(lines[:lost] + lines[lost + 1:]))
        profile = cycspan.report(tmp_path / "cut", "--elf", elf)
        assert profile["losses"]["damaged_line"] == 1
        for row in profile["functions"]:
            if row["name"] == "spin":
                assert row["calls"] == 6 or row["calls"] < 6 and "lower_bound" in row["flags"]
        if "loop" in profile:
            assert_adds_up(profile)


def test_a_saved_loop_reads_back_and_a_broken_one_is_refused(ring, cycspan, tmp_path):
    elf, log = ring()
    saved = tmp_path / "saved.json"
    cycspan("report", log, "--elf", elf, "-o", saved)
    assert cycspan("report", saved, "--format", "json").stdout == saved.read_text()
    broken = json.loads(saved.read_text())
    broken["loop"]["causes"][0]["function"] = 999
    saved.write_text(json.dumps(broken))
    assert "loop" in cycspan("report", saved, status=2).stderr


def test_the_options_explain_their_misuse(ring, cycspan):
    elf, _ = ring()
    assert "--iteration" in cycspan("run", elf, "--budget", "5k", status=2).stderr
    assert "mean step?" in cycspan("run", elf, "--iteration", "stpe", status=2).stderr
    assert "No call of" in cycspan("run", elf, "--iteration", "Reset_Handler").stdout


@pytest.mark.parametrize("body, cause", [
    ("if (i == 30) rare();", "spin was called 2 times (the longest from rare), against 1,"),
    ("if (i == 30) rare(); fill();", "unknown, since"),
    ("fill(); if (i == 30) rare();", "perhaps spin, in main,")])
def test_a_cause_claims_only_what_the_events_show(firmware, cycspan, tmp_path, body, cause):
    elf = firmware("""
        #include "board.h"
        #include <cycspan/trace.h>
        __attribute__((noipa)) void spin(int n) { for (volatile int i = 0; i < n; i++) {} }
        __attribute__((noipa)) void rare(void) { spin(300); }
        __attribute__((noipa)) void leaf(void) {}
        __attribute__((noipa)) void fill(void) { for (int i = 0; i < 40; i++) leaf(); }
        int main(void) {
            cysp_start(1000000);
            for (int i = 0; i < 50; i++) {
                cysp_iteration_begin(); spin(20); %s cysp_iteration_end();
            }
            cysp_dump(board_write, 0);
            return 0;
        }""" % body, instrument=True, config={"TRACE": 64})
    cycspan("run", elf, "--console", tmp_path / "log")
    assert f"Cause: {cause}" in cycspan("report", tmp_path / "log", "--elf", elf).stdout


def test_verify_checks_the_other_parts_and_not_the_ring(firmware, cycspan):
    def build(count):
        return firmware("""#include "core_test.h"
            #include <cycspan/counters.h>
            #include <cycspan/trace.h>
            KEPT static void step(void) { %s; }
            int main(void) {
                start();
                for (int i = 0; i < 5; i++) cysp_iteration_begin(), step(), cysp_iteration_end();
                return finish();
            }""" % count, instrument=True, config={"TRACE": 64})

    counted = build('cysp_counter_count(cysp_counter_alloc_once(CYSP_COUNTER_COUNT, "steps"))')
    said = cycspan("verify", counted).stdout
    assert "Named counters checked: 1" in said and "timeline was not checked" in said
    assert "without CYSP_CFG_TRACE" in cycspan("verify", build(""), status=2).stderr


def test_an_iteration_holds_the_turns_of_a_delay_loop_that_were_skipped(firmware, cycspan):
    elf = firmware("""
        __attribute__((noinline)) void step(unsigned turns) {
            __asm volatile("1: subs %0, #1; bne 1b" : "+l"(turns) : : "cc");
        }
        int main(void) { step(1000000); step(3000000); step(1000000); return 0; }""")
    profile = cycspan.run(elf, "--iteration", "step")
    worst = profile["loop"]["iterations"][0]
    assert worst["cycles"] == profile.function("step")["max_cycles"] >= 3 * 3000000
    assert worst["turns"] == [{"context": 0, "start": 0, "end": worst["cycles"]}]
