# SPDX-License-Identifier: MIT
"""A fault or a hang ends the run with its cause, its place and a backtrace."""

import pytest

from books import balanced
from toolchain import build_bare

PROGRAM = """#include "board.h"
void spin(void), idle(void); volatile int sink; volatile unsigned odd = 0x20000101;
__attribute__((noipa)) void victim(void) { %s; sink++; }
int main(void) { victim(); return sink - 1; }
%s
"""


def crash(firmware, cycspan, statement, more="", **options):
    elf = firmware(PROGRAM % (statement, more), cflags=["-g"], **options)
    return balanced(cycspan.run(elf, status=3))


@pytest.mark.parametrize("cpu, statement, cause", [
    ("m4", "sink = *(volatile int *)0x70000004", "read of unmapped address 0x70000004"),
    ("m0", "*(volatile int *)0x70000004 = 1", "write to unmapped address 0x70000004"),
    ("m4", "*(volatile int *)8 = 1", "write to read-only address 0x00000008"),
    ("m4", "((void (*)(void))0x70000001)()", "jump to unmapped address 0x70000000"),
    ("m4", "((void (*)(void))0xE0001001)()", "jump to non-executable address 0xe0001000"),
    ("m33", "((void (*)(void))0xFFFFFFF9)()", "0xfffffff8"),
    ("m4", "((void (*)(void))sink)()", "jump without the Thumb bit to 0x00000000"),
    ("m4", "sink = *(volatile long long *)odd", "unaligned access to 0x20000101"),
    ("m4", '__asm__ volatile("isb; ldm %0, {r0, r1}" :: "r"(odd) : "r0", "r1")', "unaligned"),
    ("m0", "sink = *(volatile int *)odd", "unaligned access to 0x20000101"),
    ("m23", "sink = *(volatile short *)odd", "unaligned access to 0x20000101"),
    ("m0", '__asm__ volatile(".inst.n 0xB100; nop")', "undefined instruction"),
    ("m3", '__asm__ volatile(".inst.w 0xEE300A00")', "undefined instruction"),
    ("m4", "__builtin_trap()", "undefined instruction"),
    ("m4", '__asm__ volatile("bkpt 1")', "breakpoint"),
    ("m4", "BOARD_REGISTER(0xE000ED14) |= 16; sink = odd / sink", "division by zero"),
    ("m4", '__asm__ volatile("cpsid i; svc 0; nop")', "SVC while"),
    ("m4", '__asm__ volatile("msr control, %0; isb" :: "r"(1)); sink = BOARD_REGISTER(0xE0001004)',
     "unprivileged access to system register 0xe0001004"),
    ("m33", '__asm__ volatile("mov r0, sp; msr msplim, r0; push {r0}" ::: "r0")', "limit register"),
])
def test_a_fault_names_its_cause_and_line(firmware, cycspan, cpu, statement, cause):
    profile = crash(firmware, cycspan, statement, cpu=cpu)
    assert profile["end"] == "fault"
    assert cause in profile["end_reason"]
    assert "victim at " in profile["end_reason"] and profile["end_reason"].endswith(".c:3")
    callers = [(line.split()[0], line.rpartition(":")[2]) for line in profile["backtrace"][-3:-1]]
    assert callers == [("victim", "3"), ("main", "4")]


def test_endless_recursion(firmware, cycspan):
    profile = crash(firmware, cycspan, "victim()", memory={"RAM_SIZE": 0x10000})
    assert "stack overflow" in profile["end_reason"]
    assert len(profile["backtrace"]) == 4 and "times)" in profile["backtrace"][1]


def test_endless_recursion_that_uses_no_stack(firmware, cycspan):
    profile = crash(firmware, cycspan, "spin()", '__attribute__((naked)) void spin(void) '
                    '{ __asm__("bl spin"); }')
    assert "endless recursion" in profile["end_reason"]


@pytest.mark.parametrize("handler", [
    "for (;;) __asm__ volatile(\"wfi\")", "board_exit(1)", "__builtin_trap()",
    "BOARD_REGISTER(0xE000ED0C) = 0x05FA0004; for (;;)",
])
def test_a_handler_that_gives_up_leaves_the_first_cause(firmware, cycspan, handler):
    profile = crash(firmware, cycspan, "sink = *(volatile int *)0x70000004",
                    f"void HardFault_Handler(void) {{ {handler}; }}")
    assert "read of unmapped address 0x70000004, in victim" in profile["end_reason"]


def test_a_real_handler_recovers(firmware, cycspan):
    profile = balanced(cycspan.run(firmware(r"""
        #include "board.h"
        unsigned word = 5, status, address;
        void repair(unsigned *frame)
        {
            status = BOARD_REGISTER(0xE000ED28), address = BOARD_REGISTER(0xE000ED38);
            frame[1] = (unsigned)&word;
        }
        __attribute__((naked)) void BusFault_Handler(void) { __asm__("mov r0, sp; b repair"); }
        __attribute__((naked)) int bump(int zero, unsigned *at)
        {
            __asm__("adds r0, #1; cmp r0, #1; ittt eq; addeq r0, #1; streq r0, [r1];"
                    "addeq r0, #1; bx lr");
        }
        int main(void)
        {
            BOARD_REGISTER(0xE000ED24) = 1 << 17;
            int result = bump(0, (unsigned *)0x70000000);
            return !(result == 3 && word == 2 && status == 0x8200 && address == 0x70000000);
        }
    """)))
    assert profile.function("bump")["self_instructions"] == 7
    assert any("took 1 fault" in note for note in profile["notes"])


@pytest.mark.parametrize("statement, cause", [
    ("for (;;)", "a loop that nothing can end"),
    ("while (!sink) idle()", "a loop that nothing can end"),
    ('board_start_systick(1000); __asm__ volatile("cpsid i"); for (;;)', "a loop"),
    ('__asm__ volatile("wfi; nop")', "asleep"),
    ('__asm__ volatile("wfe; nop")', "asleep"),
])
def test_hangs(firmware, cycspan, statement, cause):
    profile = crash(firmware, cycspan, statement, "__attribute__((noipa)) void idle(void) {}")
    assert profile["end"] == "hang" and cause in profile["end_reason"]
    assert "main returned" not in profile["end_reason"]
    assert [line.split()[0] for line in profile["backtrace"][-3:-1]] == ["victim", "main"]


MAIN_LOOP = """volatile int out;
__attribute__((noipa)) int work(int n) { volatile int sum = 0; while (n) sum += n--; return sum; }
__attribute__((noipa)) void never(void) {}
int main(void) { if (out) never(); %s; }"""


@pytest.mark.parametrize("cpu", ["m0", "m4"])
@pytest.mark.parametrize("loop", ["for (;;) out = work(3)", "for (;;) out = 1, out = 0"])
def test_a_main_loop_with_steady_input_is_no_hang(firmware, cycspan, loop, cpu):
    elf = firmware(MAIN_LOOP % loop, cpu=cpu)
    profile = balanced(cycspan.run(elf, "--max-cycles", "1M"))
    assert profile["end"] == "whole" and any("settled" in note for note in profile["notes"])
    assert balanced(cycspan.run(elf))["end"] == "cut_short"
    assert cycspan.run(elf, "--until", "never", status=3)["end"] == "hang"


@pytest.mark.parametrize("cpu", ["m0", "m4"])
def test_a_wait_in_unoptimised_code_is_a_hang(firmware, cycspan, cpu):
    elf = firmware("""volatile int flags;
        int ready(int mask) { int set = flags & mask; return set; }
        int main(void) { while (!ready(1)); }""", cpu=cpu, opt="-O0")
    assert cycspan.run(elf, "--max-cycles", "1M", status=3)["end"] == "hang"


@pytest.mark.parametrize("loop", ["while (work(3))", "for (;;) out = 1",
                                  '__asm__ volatile("cpsid i"); for (;;) out = work(3)'])
def test_a_loop_that_does_no_work_is_a_hang(firmware, cycspan, loop):
    assert cycspan.run(firmware(MAIN_LOOP % loop), "--max-cycles", "1M", status=3)["end"] == "hang"


@pytest.mark.parametrize("flags", [["--specs=nosys.specs"], ["--specs=picolibc.specs"]])
def test_a_hang_after_main_says_that_main_returned(cycspan, tmp_path, flags):
    profile = cycspan.run(build_bare(tmp_path, "int main(void) { return 0; }", *flags), status=3)
    assert "after main returned" in profile["end_reason"]
    assert "semihosting" in profile["end_reason"]


def test_an_unhandled_interrupt_shows_what_it_interrupted(firmware, cycspan):
    profile = crash(firmware, cycspan, "board_start_systick(100); while (!sink)")
    assert [line.split()[0] for line in profile["backtrace"]][1:] == ["victim", "main",
                                                                      "Reset_Handler"]


def test_an_instrumented_naked_handler_is_named(firmware, cycspan):
    profile = cycspan.run(firmware("""
        volatile int calls;
        #define HOOK __attribute__((no_instrument_function, noipa)) void
        HOOK __cyg_profile_func_enter(void *function, void *site) { calls++; }
        HOOK __cyg_profile_func_exit(void *function, void *site) { calls++; }
        __attribute__((naked)) void SVC_Handler(void) { __asm__("adds r1, #1; bx lr"); }
        int main(void) { __asm__ volatile("svc 0"); return 0; }
    """, cflags=["-finstrument-functions"]), status=3)
    assert "no_instrument_function" in profile["end_reason"]
    assert "in SVC_Handler" in profile["end_reason"]


@pytest.mark.parametrize("code, cause", [
    ("movs r0, #1; ldr r0, [r0]", "unaligned access to 0x00000001"),
    (".inst.n 0xB100; nop", "undefined instruction"),
    (".inst.w 0xFB90F0F0", "undefined instruction"),
    ("movs r0, #1; msr control, r0; isb; ldr r0, =0xE000E018; ldr r0, [r0]", "unprivileged access"),
])
def test_the_m0plus_has_privilege_and_nothing_else_of_an_m3(firmware, cycspan, code, cause):
    elf = firmware(f'int main(void) {{ __asm__ volatile(".syntax unified; {code}" ::: "r0"); }}',
                   cpu="m0plus")
    assert cause in cycspan("run", elf, "--cpu", "m0plus", status=3).stderr
