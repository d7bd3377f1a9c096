# SPDX-License-Identifier: MIT
"""`cycspan verify` must fail on a core with a fault, and say when it has nothing to check."""

import re

import pytest

from profiled import cpu_option, options, program
from toolchain import ROOT, Source, tool

CORE = ROOT / "core/src"
WORK = "KEPT static void work(void) { spin(1000); }"

# The file, its sound text, the faulty text, the firmware, its build, and a line of the verdict.
FAULTS = {
    "dropped wrap": ("cysp_clock.c", "step += counter->period;", "step = 0;",
                     "core_silence.c", "m4", "self_cycles .* silent"),
    "miscount": ("cysp_hooks.c", "calls++;", "calls += calls != 7;",
                 "core_calls.c", "m4", "calls .* leaf"),
    "one cycle": ("cysp_hooks.c", "total += span;", "total += span + (calls == 3);",
                  "core_calls.c", "m4", "total_cycles .* parent"),
    "recursion twice": ("cysp_frames.c", "nested ? 0 : span, nested ? -span : 0", "span, 0",
                        "core_calls.c", "m4", "total_cycles .* count_down"),
    "wrong minimum": ("cysp_hooks.c", "(int32_t)span < min", "(int32_t)span != min",
                      "core_calls.c", "m4", "min_cycles .* count_down"),
    "interrupt charged to the interrupted": (
        "cysp_calls.c", "cysp_context_leave_handler();",
        "cysp_context_leave_handler(); cysp_context_advance(cysp_profiler.thread, 500);",
        "core_interrupts.c", "m4", "self_cycles .* steady"),
    "missing flag": ("cysp_frames.c", "cysp_record_flag(context->top->record, function_flags);", "",
                     "core_jumps.c", "m4", "self_cycles .* jumper"),
    "missing row": ("cysp_rows.c", "!self->records[index].slot.address)",
                    "(!self->records[index].slot.address || self->records[index].calls == 55))",
                    "core_calls.c", "m4", "calls +0 +equal +55 +leaf"),
    "wrong counter": ("cysp_hooks.c", "cysp_event_read(counters, first + 1)",
                      "cysp_event_read(counters, first)",
                      "core_calls.c", "m55-8-events", "LD_RETIRED self .* leaf"),
    "wrong event": ("cysp_header.c", "events.numbers[index]", "events.numbers[index ^ 1]",
                    "core_calls.c", "m55-8-events", "INST_RETIRED is the event counted .* leaf"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_fails_on_a_planted_fault(firmware, cycspan, fault):
    file, sound, faulty, source, build, line = FAULTS[fault]
    text = (CORE / file).read_text()
    assert text.count(sound) == 1
    planted = Source(text.replace(sound, faulty), file, [f"-I{CORE}"])
    # The copy is linked first, so its definitions are the ones that count.
    elf = firmware(source, planted, **options(build, ldflags=["-Wl,--allow-multiple-definition"]))
    assert file in tool("arm-none-eabi-nm", "-a", elf)
    verdict = cycspan("verify", elf, *cpu_option(build), status=1).stdout
    assert verdict.startswith("FAILED")
    assert re.search(f"(?m)^{line}$", verdict), verdict


def test_fails_on_firmware_that_writes_to_the_clock(firmware, cycspan):
    elf = firmware(program("KEPT static void meddler(void) { spin(9000); DWT_CYCCNT += 5000; }",
                           "start(); meddler()"), **options("m4"))
    assert "meddler" in cycspan("verify", elf, status=1).stdout


def test_shows_how_close_the_calibration_is(firmware, cycspan):
    elf = firmware("core_calls.c", **options("m4"))
    verdict = " ".join(cycspan("verify", elf).stdout.split())
    assert "10 functions match exactly, and 0 flagged" in verdict
    assert 0 <= float(re.search(r"Fast path.*?\(([-+][\d.]+)\)", verdict)[1]) < 20


@pytest.mark.parametrize("core_flags", [[], ["-O0"]])
def test_calibration_is_close_in_recursion_and_unoptimised(firmware, cycspan, core_flags):
    elf = firmware(program("""
        KEPT static void leaf(void) { __asm__ volatile(".rept 100; nop; .endr"); }
        KEPT static void down(int n) { if (n) down(n - 1); }
    """, "start(); for (int i = 0; i < 50; i++) leaf(), down(2)"), cpu="m0", instrument=True,
                   core_flags=core_flags)
    done = cycspan.json("verify", elf)
    # Two calls of 4 cycles and four arguments of 1, less the rare branch to a new extreme.
    assert 11.5 < float(re.search(r"Fast path.*?\(([-+][\d.]+)\)", done.console)[1]) <= 12
    assert done.function("leaf")["max_cycles"] >= 100


@pytest.mark.parametrize("config", [{}, {"SKIP_HANDLERS": 1}])
def test_calibration_is_the_same_in_any_handler(firmware, cycspan, config):
    thread, interrupt, nmi = (
        cycspan.json("verify", firmware("first_hook.c", instrument=True, config=config,
                                        cflags=[f"-DFIRST_IN={place}"])).function("recurse")
        for place in range(3))
    # Each of 500 calls spins for 40 turns of 3 cycles.
    assert 120 <= thread["self_cycles"] / 500 < 150
    assert thread["self_cycles"] == interrupt["self_cycles"] == nmi["self_cycles"]


@pytest.mark.parametrize("cpu", ["m0", "m4"])
def test_firmware_that_stops_and_never_dumps_is_checked_in_memory(firmware, cycspan, cpu):
    elf = firmware(program(WORK, "start(); work(); work(); cysp_stop(); return 0"), cpu=cpu,
                   instrument=True)
    profile = cycspan.json("verify", elf)
    assert profile.function("work")["calls"] == 2 and "1 functions match" in profile.console


@pytest.mark.parametrize("build", ["m4", "m0-Os"])
@pytest.mark.parametrize("source", ["core_calls.c", "core_interrupts.c"])
def test_memory_bounds_open_calls_wherever_a_run_ends(firmware, cycspan, source, build):
    elf = firmware(source, **options(build))
    for cycles in range(95247, 300000, 17093):  # most of them fall in a hook, and end just after it
        profile = cycspan.json("verify", elf, *cpu_option(build), "--max-cycles", cycles)
        assert "checked in its memory" in " ".join(profile["notes"])
        assert sum(row["self_cycles"] for row in profile["functions"]) == profile["total"]["cycles"]


@pytest.mark.parametrize("source, more, cure", [
    ("int main(void) { return 0; }", {"instrument": False}, "link the core"),
    (program(WORK, "start(); work()"), {"instrument": False, "core": True},
     "-finstrument-functions"),
    (program(WORK, "start(); if (!NVIC_ISPR) return 0; work()"), {}, "finished no dump"),
    (program(WORK, "work(); if (NVIC_ISPR) start()"), {}, "call cysp_start first"),
    (program(WORK, "work(); start()"), {}, "no function hook"),
    (program(WORK, "start(); work()"), {"ldflags": ["-s"]}, "strip"),
    (program(WORK + "CYSP_NO_INSTRUMENT uint32_t read(void) { static uint32_t n; return n++; }",
             "cysp_use_timer(&(struct cysp_timer){.read = read, .bits = 32}); start(); work()"),
     {}, "timer that the machine does not model"),
], ids=["no core", "no hooks", "no dump run", "never started", "no hook run",
        "stripped", "unknown timer"])
def test_says_when_there_is_nothing_to_verify(firmware, cycspan, source, more, cure):
    done = cycspan("verify", firmware(source, **options("m4", **more)), status=2)
    assert cure in " ".join(done.stderr.split())
    assert "Verified" not in done.stdout
