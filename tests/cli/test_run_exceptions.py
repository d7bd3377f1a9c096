# SPDX-License-Identifier: MIT
"""Exceptions, tasks and sleep."""

import re

import pytest

import qemu
from books import balanced, context, paths
from toolchain import ROOT, tool

PRELUDE = """#include "board.h"
#define R BOARD_REGISTER
#define DO(text) __asm__ volatile(text ::: "memory", "r0")
#define PEND(irq) do { R(0xE000E200) = 1 << (irq); DO("dsb; isb"); } while (0)
"""


@pytest.mark.parametrize("cpu", ["m0", "m3", "m4f", "m7", "m33"])
def test_a_tick_on_every_instruction_changes_nothing(firmware, cycspan, cpu):
    elf = firmware("run_interrupted.c", cpu=cpu)
    profile = balanced(cycspan.run(elf, *(["--cpu", cpu] if cpu == "m7" else [])))
    subject = profile.function("subject")
    listing = tool("arm-none-eabi-objdump", "--disassemble=subject", elf)
    offsets = {int(address, 16) - subject["address"]
               for address in re.findall(r"(?m)^ +([0-9a-f]+):", listing)}
    assert subject["calls"] == 201 and subject["self_instructions"] == 201 * len(offsets)
    landed = {2 * i for i, mark in enumerate(profile.console.split()[0]) if mark == "x"}
    if cpu != "m7":  # which predicts branches, and starts two instructions in one cycle
        assert subject["min_cycles"] == subject["max_cycles"]
        increment = profile.function("increment")
        assert increment["min_cycles"] == increment["max_cycles"]
        # An instruction that shares its cycle with the one before has no boundary of its own.
        assert len(offsets - landed) <= {"m0": 0, "m3": 2, "m4f": 2, "m33": 4}[cpu]
    assert {offset for offset in landed if offset <= max(offsets)} <= offsets


def test_a_tick_inside_a_division_does_not_charge_it_twice(firmware, cycspan):
    elf = firmware(PRELUDE + """
        __attribute__((naked, noipa)) void divide(unsigned a, unsigned b)
        {
            __asm__("udiv r0, r0, r1; bx lr");
        }
        void SysTick_Handler(void) {}
        int main(void)
        {
            board_start_systick(101);
            for (int i = 0; i < 500; i++) { divide(~0u, 3); }
            return 0;
        }""")
    divide = cycspan.run(elf).function("divide")
    assert divide["min_cycles"] == divide["max_cycles"] > 10


def test_priorities_masks_and_nesting_are_as_in_qemu(firmware, cycspan):
    elf = firmware(PRELUDE + """
        void IRQ0_Handler(void) { board_print("(0"); PEND(1); PEND(2); board_print(")"); }
        void IRQ1_Handler(void) { board_print("1"); }
        void IRQ2_Handler(void) { board_print("2"); }
        void NMI_Handler(void) { board_print("n"); }
        void SVC_Handler(void) { R(0xE000ED04) = 1 << 28; DO("isb"); board_print("s"); }
        void PendSV_Handler(void) { board_print("p"); }
        static void moved(void) { board_print("v"); }
        __attribute__((aligned(256))) void (*volatile table[20])(void);
        int main(void)
        {
            R(0xE000E400) = 0xC04080, R(0xE000E100) = 7;
            PEND(0);
            DO("movs r0, #0x80; msr basepri, r0"); PEND(2); PEND(1); board_print("b");
            DO("movs r0, #0; msr basepri, r0; isb");
            DO("cpsid i"); PEND(2); PEND(1); board_print("i"); DO("cpsie i; isb");
            DO("cpsid f"); PEND(1); R(0xE000ED04) = 1u << 31; DO("isb"); DO("cpsie f; isb");
            DO("svc 0");
            R(0xE000ED0C) = 0x05FA0700; PEND(0);
            table[17] = moved; R(0xE000ED08) = (unsigned)table; PEND(1);
            return 0;
        }
    """)
    profile = balanced(cycspan.run(elf))
    assert profile.console == qemu.run(elf, "m4").stdout == "(01)21b2i12n1sp(0)12v"


@pytest.mark.parametrize("cpu, body, pended, cycles", [
    ("m4", "", 1, 12 + 10),
    ("m4", "", 3, 12 + 6 + 10),
    ("m4f", "", 1, 12 + 10),
    ("m4f", "vmov s0, r0", 1, 29 + 27),
])
def test_entry_tail_chain_and_lazy_stacking_cost_what_the_manual_says(firmware, cycspan, cpu, body,
                                                                      pended, cycles):
    profile = balanced(cycspan.run(firmware(PRELUDE + f"""
        void IRQ0_Handler(void) {{ DO("{body}"); }}
        void IRQ1_Handler(void) {{}}
        int main(void)
        {{
            DO("{'vmov s0, r0' if cpu == 'm4f' else ''}");
            R(0xE000E100) = 3, R(0xE000E200) = {pended};
            DO("isb");
            return 0;
        }}
    """, cpu=cpu)))
    assert profile.function("[exception entry]")["self_cycles"] == cycles


def test_latency_includes_the_masked_stretch(firmware, cycspan):
    def worst(statement):
        profile = cycspan.run(firmware(PRELUDE + f"""
            void SysTick_Handler(void) {{ R(0xE000E010) = 0; }}
            int main(void) {{ board_start_systick(100); {statement}; return 0; }}
        """, cpu="m0"))
        return context(profile, "SysTick")["worst_latency_cycles"]

    assert worst('DO(".rept 300; nop; .endr")') == 16
    masked = 'DO("cpsid i; .rept %d; nop; .endr; cpsie i")'
    assert worst(masked % 400) - worst(masked % 300) == 100


@pytest.mark.parametrize("cpu", ["m0", "m3", "m4f", "m33"])
def test_tasks_are_recognised_and_kept_apart(firmware, cycspan, cpu):
    slow, fast = (balanced(cycspan.run(firmware("run_scheduler.c", cpu=cpu,
                                                cflags=[f"-DPERIOD={period}"])))
                  for period in (5003, 397))
    assert [task["name"] for task in fast["contexts"] if task["kind"] == "task"] == [
        "light", "light #2", "heavy"]
    assert (paths(fast)["light/work"], paths(fast)["heavy/work"]) == (100, 50)
    assert fast.function("work") == slow.function("work")
    assert context(fast, "heavy")["cycles"] == context(slow, "heavy")["cycles"]
    switch = 32 + 36 + (72 + 64 if cpu == "m4f" or cpu == "m33" else 0)
    assert 0 <= context(fast, "heavy")["peak_stack_bytes"] - 400 - switch <= 48
    assert 0 <= context(fast, "light")["peak_stack_bytes"] - switch <= 48


def test_coroutines_are_tasks_too(firmware, cycspan):
    profile = balanced(cycspan.run(firmware("""
        unsigned stack[64], *other = stack + 64 - 10;
        __attribute__((naked)) void swap(void)
        {
            __asm__("push {r3-r11, lr}; ldr r0, =other; ldr r1, [r0]; str sp, [r0]; mov sp, r1;"
                    "pop {r3-r11, pc}");
        }
        __attribute__((noipa)) void step(void) { swap(); __asm__ volatile("nop"); }
        void partner(void) { for (;;) step(); }
        int main(void)
        {
            stack[63] = (unsigned)partner;
            for (int i = 0; i < 5; i++) step();
            return 0;
        }
    """)))
    assert (paths(profile)["main/step/swap"], paths(profile)["partner/step/swap"]) == (5, 5)
    assert context(profile, "partner")["peak_stack_bytes"] == 8 + 8 + 40


@pytest.mark.parametrize("wait", [
    'for (;;) DO("wfi")', 'for (;;) DO("wfe")', 'R(0xE000ED10) = 2; DO("wfi"); return 1',
    'for (;;) DO("cpsid i; wfi; cpsie i")',
])
def test_sleep_is_a_row_of_its_own(firmware, cycspan, wait):
    profile = balanced(cycspan.run(firmware(PRELUDE + f"""
        void SysTick_Handler(void) {{}}
        int main(void) {{ board_start_systick(100000); {wait}; }}
    """), "--max-cycles", 10_050_000))
    assert profile["total"]["cycles"] == 10_050_000
    assert profile.function("SysTick_Handler")["calls"] == 100
    assert profile.function("[sleep]")["self_cycles"] > 10_040_000
    assert profile.function("main")["total_cycles"] < 3000


def test_sev_lets_the_next_wfe_through(firmware, cycspan):
    cycspan.run(firmware(PRELUDE + 'int main(void) { DO("sev; wfe; yield"); return 0; }'))


def test_a_reset_request_keeps_ram(firmware, cycspan):
    profile = balanced(cycspan.run(firmware(PRELUDE + """
        void SVC_Handler(void) { R(0xE000ED0C) = 0x05FA0004; for (;;); }
        int main(void) { if (++R(0x20008000) < 3) DO("svc 0"); return 0; }
    """)))
    assert profile.function("Reset_Handler")["calls"] == 3


@pytest.mark.parametrize("cpu", ["m3", "m4f"])
def test_ticks_change_no_figure_of_a_real_program(firmware, cycspan, cpu):
    ticker = PRELUDE + """
        void SysTick_Handler(void) {}
        volatile const int period = PERIOD;
        __attribute__((constructor)) void tick(void) { board_start_systick(period); }
    """
    quiet, busy = (balanced(cycspan.run(firmware(
        ROOT / "examples/jpeg/main.c", ROOT / "examples/jpeg/stb.c",
        ticker.replace("PERIOD", str(period)), cpu=cpu, libc="newlib",
        cflags=["-isystem/usr/include/stb"]))) for period in (1 << 24, 211))
    assert busy.console == quiet.console and busy.function("SysTick_Handler")["calls"] > 1000
    rows = [[row for row in profile["functions"]
             if row["name"] not in ("SysTick_Handler", "[exception entry]", "tick")]
            for profile in (quiet, busy)]
    assert rows[0] == rows[1]
