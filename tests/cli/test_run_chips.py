# SPDX-License-Identifier: MIT
"""Chip files: their mistakes, and the UARTs, timers, ROMs and flash of the built-in ones."""

import pytest

import qemu
from books import balanced, context
from toolchain import Source

PRELUDE = r"""
#include "board.h"
#define REG(address) (*(volatile unsigned *)(address))
#define OWN __attribute__((noipa))
#define CYCCNT REG(0xE0001004)
#define COUNT_CYCLES() (REG(0xE000EDFC) |= 1 << 24, REG(0xE0001000) |= 1)
#define ON_IRQ(n, handler) do { static void *table[128] __attribute__((aligned(512))); \
    table[16 + n] = handler; __asm__ volatile("" : : "r"(table) : "memory"); \
    REG(0xE000ED08) = (unsigned)table; REG(0xE000E100 + n / 32 * 4) = 1U << n % 32; } while (0)
"""
BOARDS = {"stm32f103": ("m3", 0x08000000, 0x20000000), "stm32f407": ("m4", 0x08000000, 0x20000000),
          "nrf52840": ("m4", 0, 0x20000000), "rp2040": ("m0plus", 0x10000100, 0x20000000),
          "apollo4": ("m4", 0x18000, 0x10000000), "mps2-an386": ("m4", 0, 0x20000000)}


@pytest.fixture
def build(firmware):
    def for_chip(chip, text, *more, **options):
        cpu, flash, ram = BOARDS[chip]
        return firmware(PRELUDE + text, *more, cpu=cpu, **options,
                        memory={"FLASH": flash, "RAM": ram, "RAM_SIZE": 0x10000})
    return for_chip


@pytest.mark.parametrize("chip, hz, can_send, has_input, receive, send", [
    ("stm32f103", 72e6, "REG(0x40013800) & 128", "REG(0x40013800) & 32", 0x40013804, 0x40013804),
    ("stm32f407", 168e6, "REG(0x40004400) & 128", "REG(0x40004400) & 32", 0x40004404, 0x40004404),
    ("nrf52840", 64e6, "1", "REG(0x40002108)", 0x40002518, 0x4000251C),
    ("rp2040", 125e6, "~REG(0x40034018) & 32", "~REG(0x40034018) & 16", 0x40034000, 0x40034000),
    ("apollo4", 96e6, "~REG(0x4001C018) & 32", "~REG(0x4001C018) & 16", 0x4001C000, 0x4001C000),
    ("mps2-an386", 25e6, "~REG(0x40004004) & 1", "REG(0x40004004) & 2", 0x40004000, 0x40004000)])
def test_each_chip_echoes_its_input(build, cycspan, tmp_path, chip, hz, can_send, has_input,
                                    receive, send):
    elf = build(chip, f"""int main(void) {{ for (;;) {{
        while (!({has_input})); int c = REG({receive}); while (!({can_send})); REG({send}) = c + 1;
    }} }}""")
    (tmp_path / "in").write_text("HAL")
    profile = balanced(cycspan.run(elf, "--chip", chip, "--uart-input", tmp_path / "in"))
    assert (profile.console, profile["clock_hz"], profile["cpu"]) == ("IBM", hz, BOARDS[chip][0])
    assert "notes" not in profile or not profile["notes"]
    assert 2 <= profile["total"]["cycles"] / (hz / 11520) < 3
    assert "--uart-input" in cycspan.run(elf, "--chip", chip, status=3)["end_reason"]


def test_a_uart_driven_by_interrupts(build, cycspan):
    profile = cycspan.run(build("stm32f407", """
        char line[8]; volatile int received, sent;
        void serve(void)
        {
            if (REG(0x40011000) & 32) line[received++] = REG(0x40011004);
            else if (sent < received) REG(0x40011004) = line[received - ++sent];
            else REG(0x4001100C) = 0;
        }
        int main(void)
        {
            ON_IRQ(37, serve);
            for (REG(0x4001100C) = 32; received < 4;);
            for (REG(0x4001100C) = 128; REG(0x4001100C););
            return 0;
        }
    """), "--chip", "stm32f407", "--uart-input", "-", input="stop")
    assert (profile.console, profile.function("serve")["calls"]) == ("pots", 9)


def test_sending_by_dma(build, cycspan):
    assert cycspan.run(build("nrf52840", """char text[] = "hello!"; int main(void) {
        REG(0x40002544) = (unsigned)text, REG(0x40002548) = 5, REG(0x40002008) = 1;
        return !REG(0x40002120); }"""), "--chip", "nrf52840").console == "hello"


@pytest.mark.parametrize("chip, irq, start, clear, period", [
    ("stm32f103", 28, "REG(0x40000028) = 71, REG(0x4000002C) = 999, REG(0x4000000C) = 1,"
     "REG(0x40000000) = 1", "REG(0x40000010) = ~1", 72000),
    ("stm32f407", 29, "REG(0x40000428) = 83, REG(0x4000042C) = 999, REG(0x4000040C) = 1,"
     "REG(0x40000400) = 1", "REG(0x40000410) = ~1", 168000),
    ("nrf52840", 9, "REG(0x40009540) = 1000, REG(0x40009200) = 1, REG(0x40009304) = 1 << 16,"
     "REG(0x40009000) = 1", "REG(0x40009140) = 0", 64000),
    ("rp2040", 1, "REG(0x40056038) = 2, REG(0x40054014) = REG(0x40054028) + 1000",
     "REG(0x40054034) = 2, REG(0x40054014) += 1000", 125000),
    ("mps2-an386", 8, "REG(0x40000008) = 24999, REG(0x40000000) = 9",
     "REG(0x4000000C) = 1", 25000)])
def test_a_timer_interrupts_every_millisecond(build, cycspan, chip, irq, start, clear, period):
    elf = build(chip, f"""OWN void tick(void) {{ {clear}; }}
        int main(void) {{ ON_IRQ({irq}, tick); {start}; for (;;) __asm__("wfi"); }}""")
    early, late = (balanced(cycspan.run(elf, "--chip", chip, "--until", f"tick:{count}"))["total"]
                   for count in (5, 105))
    assert late["cycles"] - early["cycles"] == 100 * period


def test_the_mps2_board_agrees_with_qemu(build, cycspan):
    elf = build("mps2-an386", """int main(void) {
        REG(0x40000008) = 50000, REG(0x40000000) = 9;
        unsigned first = REG(0x40000004);
        while (!REG(0x4000000C));
        REG(0x40000000) = 8, REG(0x4000000C) = 1;
        return first > 50000 || REG(0x4000000C) || (REG(0x40004004) & 3); }""")
    assert qemu.run(elf, "m4").returncode == 0
    assert cycspan.run(elf, "--chip", "mps2-an386")["total"]["cycles"] // 1000 == 50


# 63 four-byte instructions and a return: 16 lines of 16 bytes, 4 cycles to a line.
STRAIGHT = Source("""
    .syntax unified; .thumb
    .macro straight name
    .balign 16; .space 32; .global \\name; .type \\name, %function
    \\name: .rept 63; add.w r0, r0, #1; .endr; bx lr; .size \\name, . - \\name
    .endm
    .text; straight in_flash
    .section .ramfunc, "ax"; straight in_ram
""", "straight.S")


@pytest.mark.parametrize("acr, first, later", [
    (0, 0, 0), (5, 16 * 5, 16 * 5), (0x105, 5 + 15 * 2, 5 + 15 * 2), (0x205, 16 * 5, 0)])
def test_wait_states_follow_the_firmwares_setting(build, cycspan, acr, first, later):
    elf = build("stm32f407", f"""void in_flash(void); int main(void) {{
        REG(0x40023C00) = {acr}; in_flash(); in_flash(); return 0; }}""", STRAIGHT)
    plain = cycspan.run(elf).function("in_flash")
    profile = balanced(cycspan.run(elf, "--chip", "stm32f407"))
    row = profile.function("in_flash")
    assert plain["max_cycles"] == 65
    assert (row["max_cycles"], row["min_cycles"]) == (65 + first, 65 + later)
    assert (plain["flags"], row["flags"]) == ([], ["estimate"]) and "stm32f407" in profile["clock"]


def test_code_in_sram_takes_two_cycles_a_word(build, cycspan):
    elf = build("stm32f407", "void in_ram(void); int main(void) { in_ram(); return 0; }", STRAIGHT)
    assert cycspan.run(elf, "--chip", "stm32f407").function("in_ram")["self_cycles"] == 64 * 2


def test_the_counters_see_stalls_inside_a_block(build, cycspan):
    cycspan.run(build("stm32f407", r"""
        OWN unsigned span(volatile unsigned *counter)
        {
            unsigned a, b;
            __asm__ volatile(".balign 16; ldr.w %0, [%2]; .rept 39; add.w r3, r3, #1; .endr;"
                             "ldr.w %1, [%2]" : "=&r"(a), "=&r"(b) : "r"(counter) : "r3");
            return b - a;
        }
        int main(void)
        {
            COUNT_CYCLES();
            unsigned quick = span(&CYCCNT);
            REG(0x40023C00) = 3;
            unsigned slow = span(&CYCCNT);
            REG(0xE0001000) |= 1 << 17;
            unsigned stalls = span(&REG(0xE0001008));
            REG(0x40023C00) = 0;
            return slow - quick != 10 * 3 || (char)(stalls - span(&REG(0xE0001008))) != 10 * 3;
        }
    """), "--chip", "stm32f407")


def test_a_skipped_wait_costs_what_its_turns_would(build, cycspan):
    elf = build("stm32f103", """volatile int ticks; void SysTick_Handler(void) { ticks++; }
        OWN int now(void) { return ticks; }
        int main(void) { REG(0x40022000) = 0x12; board_start_systick(9001); while (now() < 20);
                         return 0; }""")
    skipped = cycspan.run(elf, "--chip", "stm32f103")
    stepped = cycspan.run(elf, "--chip", "stm32f103", "--until", "now:1G")
    assert skipped["functions"] == stepped["functions"]
    assert context(skipped, "SysTick")["worst_latency_cycles"] < 30


def test_the_apollo_cache_monitor_and_rom(build, cycspan):
    profile = cycspan.run(build("apollo4", """
        void in_flash(void);
        OWN unsigned misses(void)
        {
            REG(0x48000008) = 2;
            in_flash();
            REG(0x48000000) &= ~(1 << 24);
            unsigned count = REG(0x48000114) - REG(0x48000118);
            REG(0x48000000) |= 1 << 24;
            return count;
        }
        int main(void)
        {
            REG(0x48000000) = 1 << 24 | 0x301;
            misses();
            ((void (*)(unsigned))0x0800009D)(1000);
            unsigned warm = misses();
            REG(0x48000008) = 1;
            unsigned cold = misses();
            return warm != 0 || cold < 16 || cold > 16 + 3;
        }
    """, STRAIGHT), "--chip", "apollo4")
    assert profile.function("rom_delay_cycles")["self_cycles"] == 999 * 3 + 2 + 2


def test_a_rom_routine_keeps_the_name_that_the_firmware_gives_it(build, cycspan):
    profile = cycspan.run(build("apollo4", r"""
        __asm__(".global boot_delay\n.type boot_delay, %function\n"
                ".set boot_delay, 0x0800009D\n.size boot_delay, 6");
        int main(void)
        {
            ((void (*)(unsigned))0x0800009D)(1000);
            return 0;
        }
    """), "--chip", "apollo4")
    assert profile.function("boot_delay")["self_cycles"] == 999 * 3 + 2 + 2


def test_the_rp2040s_rom_tables_and_divider(build, cycspan):
    profile = balanced(cycspan.run(build("rp2040", """
        OWN unsigned half(unsigned address) { return *(unsigned short *)address; }
        void *find(unsigned table, int a, int b)
        {
            return ((void *(*)(unsigned, int))half(0x18))(half(table), a | b << 8);
        }
        int main(void)
        {
            char to[4] = "";
            void **single = find(0x16, 'S', 'F'), **twice = find(0x16, 'S', 'D');
            ((void (*)(char *, char *, int))find(0x14, 'M', 'C'))(to, "abc", 2);
            REG(0xD0000068) = -23, REG(0xD000006C) = 5;
            return half(0x10) != ('M' | 'u' << 8) || to[1] != 'b' || to[2] ||
                   find(0x14, 'Z', 'Z') ||
                   ((int (*)(int))find(0x14, 'P', '3'))(0xF1) != 5 ||
                   ((int (*)(int))find(0x14, 'R', '3'))(6) != 0x60000000 ||
                   ((float (*)(float, float))single[2])(1.5f, -3) != -4.5f ||
                   ((int (*)(float, int))single[8])(-1.3f, 2) != -6 ||
                   ((unsigned (*)(double))twice[9])(1e20) != 0xFFFFFFFF ||
                   ((double (*)(double))twice[6])(6.25) != 2.5 ||
                   REG(0xD0000078) != 3 || REG(0xD0000074) != -3 || REG(0xD0000070) != -4 ||
                   REG(0xD0000078) != 1;
        }
    """), "--chip", "rp2040"))
    assert profile.function("rom_table_lookup")["calls"] == 6


@pytest.fixture(scope="module")
def reader(firmware):
    return firmware(PRELUDE + "int main(void) { REG(0x40001004) = 'k'; return REG(0x40001000); }")


CLEAN = "[chip]\ncore = m7\nclock = 48M\n[uart]\nat = 0x40001000\nsend = 4[7:0]\n0x0[3:2] = 2\n"


@pytest.mark.parametrize("text", [
    CLEAN, "\ufeff" + CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), CLEAN.upper(),
    CLEAN.replace("\n", " # why\n\n    "), CLEAN.replace(" = ", ":").rstrip(),
    CLEAN.replace("m7", '"m7"').replace("= ", "=\xa0"),
    f"; {'long ' * 100}\n" + CLEAN.replace("48M", "48 MHz").replace("[uart]", "[uart main]")])
def test_a_file_as_people_save_it(reader, cycspan, tmp_path, text):
    (tmp_path / "my.ini").write_bytes(text.encode())
    profile = cycspan.run(reader, "--chip", tmp_path / "my.ini", status=4)
    assert (profile["cpu"], profile["clock_hz"], profile.console[0]) == ("m7", 48e6, "k")
    assert profile["end_reason"].endswith("status 8")


@pytest.mark.parametrize("text, line, advice", [
    ("core = m4", 1, "put [chip] above"),
    ("[chip]\n\ncoer = m4", 3, "did you mean core?"),
    ("[chip]\ncore = m44", 2, "did you mean m4?"),
    ("[chip]\nclock = 168", 2, "such as 168M"),
    ("[chip]\ncore = m4\nlike = rp2040", 3, "to the top"),
    ("[chip]\nram = 0 4K", 2, "under [memory]"),
    ("[chip]\ncore m4\nclok = 1", 2, "KEY = VALUE"),
    ("; x\n[regsiters]", 2, "did you mean registers?"),
    ("[memory]\nram = 0x20000000", 2, "0x20000000 128K"),
    ("[memory]\nram = 0xDFFFF000 1M", 2, "system space"),
    ("[memory]\nflash = 0 513M", 2, "keep flash to 512M"),
    ("[registers]\n0x40000000[32] = 1", 2, "31 to 0"),
    ("[registers]\n0x40000002 = 1", 2, "multiple of 4"),
    ("[registers]\n0x4000000 = 1", 2, "no register is at 0x04000000"),
    ("[registers]\n0x40000000[1:0] = 4", 2, "at most 0x3"),
    ("[registers]\n0x40000000 = rest 4", 2, "did you mean reset?"),
    ("[uart]\nsend = 4\n[chip]", 1, "offsets"),
    ("[chip]\n[timer]\nat = 0x40000000 irq 3", 2, "a period"),
    ("[timer]\nat = 0x40000000 irq 900", 2, "irq 495"),
    ("[\0c\0h\0", 1, "UTF-8"),
])
def test_a_mistake_gets_its_line_and_a_cure(reader, cycspan, tmp_path, text, line, advice):
    (tmp_path / "my.ini").write_text(text)
    said = cycspan("run", reader, "--chip", tmp_path / "my.ini", status=2).stderr
    assert f"my.ini:{line}: " in said and advice in said and said.count("\n") == 1


def test_the_wrong_chip(reader, cycspan):
    assert "mean stm32f407?" in cycspan("run", reader, "--chip", "stm32f47", status=2).stderr
    assert "does not fit" in cycspan("run", reader, "--chip", "stm32f407", status=2).stderr


@pytest.mark.parametrize("board, chip, bits", [
    ("nrf52840", None, 8), ("nrf52840", "nrf52840", 3), ("stm32f407", None, 4),
    ("stm32f407", "stm32f407", 4), ("stm32f103", "stm32f103", 4)])
def test_a_kernel_finds_the_chips_priority_bits(build, cycspan, board, chip, bits):
    elf = build(board, """int main(void)
    {
        volatile unsigned char *priority = (void *)0xE000E400;
        *priority = 0xFF;
        return __builtin_popcount(*priority);
    }""")
    profile = cycspan.run(elf, *(["--chip", chip] if chip else []), status=4)
    assert profile["end_reason"].endswith(f"status {bits}")
    assert any("priority_bits" in note for note in profile["notes"]) == (chip is None)
