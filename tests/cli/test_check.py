# SPDX-License-Identifier: MIT
"""`cycspan check`, and that the cures it prints work."""

import re

import pytest

from toolchain import Source, tool

PROGRAM = """
    #include "board.h"
    #include <cycspan.h>
    __attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 100; i++) {} }
    #ifndef NO_TICK
    void SysTick_Handler(void) { cysp_tick(); }
    #endif
    int main(void) {
    #ifndef NO_START
        cysp_start(1000000);
    #endif
        spin();
        EXTRA;
        cysp_dump(board_write, 0);
        return 0;
    }"""
NAKED = '__attribute__((naked)) void SVC_Handler(void) { __asm__("bx lr"); }'


@pytest.fixture
def build(firmware):
    def run(*more, extra="", cflags=(), instrument=True, **options):
        return firmware(PROGRAM.replace("EXTRA", extra), *more, cflags=cflags,
                        instrument=instrument, core=True, **options)
    return run


def flags_in(done):
    return re.findall(r"Flag: (\S+)", done.stdout)


@pytest.mark.parametrize("options", [
    {}, {"cpu": "m0"}, {"compiler": "clang"}, {"opt": "-O0"}, {"config": {"TRACE": 64}},
    {"cflags": ["-mlong-calls", "-mpure-code"]},
    {"cflags": ["-mlong-calls"]},
    {"cflags": ["-flto"], "core_flags": ["-flto"],
     "ldflags": ["-ffunction-sections", "-fdata-sections"]}], ids=str)
def test_sound_firmware_has_no_findings(build, cycspan, options):
    shown = cycspan("check", build(**options)).stdout
    assert "3 functions with hooks" in shown and "Nothing is amiss" in shown


def test_parts_that_are_linked_in_vain_get_advice(build, cycspan):
    elf = build(ldflags=["-Wl,--no-gc-sections"])
    assert flags_in(cycspan("check", elf)) == ["-Wl,--gc-sections"]


@pytest.mark.parametrize("cpu, compiler", [("m4", "gcc"), ("m0", "gcc"), ("m4", "clang")])
def test_a_naked_handler_is_found_by_check_and_by_run(build, cycspan, cpu, compiler):
    options = {"extra": '__asm__("svc 0")', "cpu": cpu}
    elf = build(NAKED, compiler=compiler, **options)
    checked = cycspan("check", elf, status=1)
    assert flags_in(checked) == ["-finstrument-functions-exclude-function-list=SVC_Handler"]
    assert "SVC_Handler" in cycspan("run", elf, status=3).stderr

    marked = f"#include <cycspan.h>\nCYSP_NO_INSTRUMENT {NAKED}"
    for cured in (build(NAKED, cflags=flags_in(checked), **options),
                  build(marked, compiler=compiler, **options)):
        cycspan("check", cured)
        cycspan("run", cured)


def test_firmware_that_would_record_nothing_fails(build, firmware, cycspan):
    own_hooks = Source("""
        void __cyg_profile_func_enter(void *f, void *s) { __asm__("nop"); }
        void __cyg_profile_func_exit(void *f, void *s) {}""", flags=["-fno-instrument-functions"])
    for elf, words in [
        (build(instrument=False), "No function is instrumented"),
        (build(instrument=False, compiler="clang", cflags=["-pg"]), "-meabi gnu -Xclang -pg"),
        (build("void mcount(void) {}", instrument=False, compiler="clang",
               cflags=["-Xclang", "-pg"]), "plain mcount"),
        (build(cflags=["-DNO_START"]), "Nothing calls cysp_start"),
        (build(instrument=False, cflags=["-pg", "-DNO_START"]), "Nothing calls cysp_start"),
        (build(instrument=False, ldflags=["-Wl,--no-gc-sections"]), "No function is instrumented"),
        (build(cflags=["-DNO_START"], ldflags=["-Wl,--no-gc-sections"]), "calls cysp_start"),
        (build("#include <cycspan/sampling.h>\nvoid IRQ0_Handler(void) { cysp_sample(9); }",
               instrument=False, cflags=["-DNO_START"]), "Nothing calls cysp_start"),
        (build(config={"ENABLE": 0}), "not cycspan's"),
        (firmware("int main(void) { return 0; }", own_hooks, cflags=["-finstrument-functions"]),
         "not cycspan's"),
    ]:
        assert words in cycspan("check", elf, status=1).stdout
    assert "3 with -pg" in cycspan("check", build(instrument=False, cflags=["-pg"])).stdout


@pytest.mark.parametrize("options, limit", [({"cpu": "m0"}, "period of SysTick"), ({}, "2^32"),
                                            ({"config": {"EVENTS": 8}}, "65,536 events")])
def test_a_missing_tick_is_advice_that_gives_the_limit(build, cycspan, options, limit):
    assert limit in cycspan("check", build(cflags=["-DNO_TICK"], **options)).stdout


def test_a_small_table_is_advice_with_the_size_that_fits(build, cycspan):
    checked = cycspan("check", build(config={"FUNCTIONS": 2}))
    assert flags_in(checked) == ["-DCYSP_CFG_FUNCTIONS=4"]


def test_tiny_functions_get_a_flag_that_excludes_nothing_else(build, cycspan):
    tiny = """
        int get(int x) { return x + 1; }
        int pin(int x) { return x > 4 ? x : 2 * x; }
        void IRQ0_Handler(void) {}"""
    extra = "int get(int), pin(int); volatile int x = get(1) + pin(2)"
    checked = cycspan("check", build(tiny, extra=extra))
    assert "(2): get, pin." in checked.stdout  # but `pin` is in `spin`
    assert flags_in(checked) == ["-finstrument-functions-exclude-function-list=get"]
    cured = build(tiny, extra=extra, cflags=flags_in(checked))
    assert "(1): pin." in cycspan("check", cured).stdout


def test_other_files_are_refused(build, cycspan):
    elf = build()
    tool("arm-none-eabi-strip", elf)
    assert "stripp" in cycspan("check", elf, status=2).stderr
    assert "not Cortex-M" in cycspan("check", cycspan.path, status=2).stderr


def test_a_function_in_an_unnamed_namespace_is_named_and_cured(build, cycspan):
    source = Source("""
        namespace outer { namespace { __attribute__((noipa)) int hidden(int x) { return x; } } }
        extern "C" void IRQ0_Handler() { outer::hidden(1); }""", "tiny.cc", ["-fno-exceptions"])
    checked = cycspan("check", build(source))
    assert "(1): hidden." in checked.stdout
    assert "Nothing is amiss" in cycspan("check", build(source, cflags=flags_in(checked))).stdout
