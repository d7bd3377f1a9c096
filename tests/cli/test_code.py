# SPDX-License-Identifier: MIT
"""Cycles by address and their places in the source, against QEMU, binutils and hand arithmetic.

`cycspan.run` itself checks, in every test, that a function's addresses sum to its self cycles.
"""

import json
import os
import re
import struct
from collections import Counter

import pytest

import qemu
from toolchain import ROOT, Source, tool

VIEWS = ["views.c", "views_twin.c"]
STALLS = ["multi_cycle", "memory", "after_store", "address_not_ready", "operand_not_ready",
          "fpu_busy", "fetch", "branch_refill", "mispredicted", "wait_states"]
HIGH = {"FLASH": 0x08000000}


def addresses_of(profile, name):
    index = profile["functions"].index(profile.function(name))
    return [row for row in profile["addresses"] if row["function"] == index]


def costs(profile, name):
    """Each instruction's executions and stalls, in order."""
    return [(row["executions"], {key: row[key] for key in STALLS if key in row})
            for row in addresses_of(profile, name)]


def frames(profile, row):
    """Innermost first: the inlined function or None, the file and the line."""
    chain, at = [], row["location"]
    while at is not None:
        place = profile["locations"][at]
        file = None if place["file"] is None else profile["files"][place["file"]]
        name = place.get("inlined") and place["inlined"].split(" @")[0]
        chain.append((name, file if place["line"] else None, place["line"]))
        at = place["inlined_at"]
    return chain


def frames_by_addr2line(elf, addresses):
    text = tool("arm-none-eabi-addr2line", "-afiCe", elf, *map(hex, addresses))
    found = {}
    for address, *lines in (part.splitlines() for part in re.split(r"^0x", text, flags=re.M)[1:]):
        chain = []
        for name, place in zip(lines[::2], lines[1::2]):
            file, line = re.match(r"(.*):(\d+|\?)", place).groups()
            number = int(line.replace("?", "0"))
            chain.append((name, os.path.normpath(file) if number else None, number))
        chain[-1] = (None, *chain[-1][1:])
        found[int(address, 16)] = [] if chain == [(None, None, 0)] else chain
    return found


def assembly(body, main="work();", **options):
    return [Source(f"""
        .syntax unified
        .thumb
        .section {options.get("section", ".text")}
        .balign 16
        .global work
        .type work, %function
        work: {body}
        .size work, . - work
        """, "work.S"), f"void work(void); int main(void) {{ {main} return 0; }}"]


@pytest.mark.parametrize("cpu", ["m0", "m4"])
def test_each_instruction_runs_as_often_as_in_qemu(cycspan, firmware, tmp_path, cpu):
    elf = firmware(*VIEWS, cpu=cpu)
    qemu.run(elf, cpu, "-singlestep", "-d", "exec,nochain", "-D", str(tmp_path / "log"))
    log = (tmp_path / "log").read_text()
    expected = Counter(int(pc, 16) for pc in re.findall(r"^Trace.*?/(\w+)/", log, re.M))
    expected.subtract(int(pc, 16) for pc in re.findall(r"^Stopped.*?\[(\w+)\]", log, re.M))
    profile = cycspan.run(elf)
    assert {row["address"]: row["executions"] for row in profile["addresses"]} == dict(+expected)
    for row in profile["addresses"]:
        stalls = sum(row.get(key, 0) for key in STALLS)
        assert row["cycles"] == row["executions"] - row.get("overlapped", 0) + stalls


@pytest.mark.parametrize("turns", [10, 200_000_000])
def test_an_m0_loop_costs_what_the_manual_says_though_turns_are_skipped(cycspan, firmware, turns):
    """A load takes 2 cycles, a taken branch 3 and any other of these 1."""
    elf = firmware(*assembly(f"ldr r0, ={turns}; 1: subs r0, #1; bne 1b; bx lr; .ltorg"), cpu="m0")
    load, *rest = costs(cycspan.run(elf), "work")
    assert load in [(1, {"memory": 1}), (1, {})]  # the assembler makes a small one a move
    assert rest == [(turns, {}), (turns, {"branch_refill": 2 * (turns - 1)}),
                    (1, {"branch_refill": 2})]


def test_a_conditional_load_and_a_divide_cost_more_only_when_they_do_more(cycspan, firmware):
    """On an M3 a load takes 2 cycles and a skipped one 1; a divide takes 2, of 0, to 12."""
    elf = firmware(*assembly("""movs r0, #10; mvn r2, #0; movs r3, #1; mov r12, #0
        1: cmp r0, #3; it ls; ldrls r1, [sp]; movs r1, r1; udiv r1, r2, r3; udiv r1, r12, r3
        subs r0, #1; bne 1b; bx lr"""), cpu="m3")
    load, _, slow, quick = costs(cycspan.run(elf), "work")[6:10]
    assert load == (10, {"memory": 3})
    assert (slow, quick) == ((10, {"multi_cycle": 110}), (10, {"multi_cycle": 10}))


def test_wait_states_fall_on_the_instruction_that_begins_a_line(cycspan, firmware, tmp_path):
    chip = tmp_path / "chip.ini"
    chip.write_text("[memory]\nflash = 0 4M\n[flash]\nline_bytes = 8\nwait_states = 3\n")
    elf = firmware(*assembly("movs r0, #0;" * 11 + "bx lr", main="work(); work();"))
    waits = [stalls.get("wait_states", 0)
             for _, stalls in costs(cycspan.run(elf, "--chip", chip), "work")]
    assert waits == [2 * 3, 0, 0, 0] * 3


def test_fetches_from_sram_are_spread_over_the_instructions(cycspan, firmware):
    """Ten words take 20 cycles to fetch, and their instructions 11 to run."""
    elf = firmware(*assembly("add.w r0, r0, #1;" * 9 + "bx lr", main="work(); work();",
                             section='.data.work, "awx"'))
    rows = costs(cycspan.run(elf, "--chip", ROOT / "bench/flash.ini"), "work")
    assert [stalls.get("wait_states", 0) for _, stalls in rows] == [0] + [2] * 9


def test_an_m7_blames_its_wrong_guesses_on_the_branch(cycspan, firmware):
    elf = firmware(*assembly("movs r0, #50; 1: subs r0, #1; bne 1b; bx lr"), cpu="m7")
    rows = addresses_of(cycspan.run(elf, "--cpu", "m7"), "work")
    assert ["mispredicted" in row for row in rows[:3]] == [False, False, True]
    assert sum(row.get("overlapped", 0) for row in rows) >= 49


def test_interrupts_and_limits_inside_a_block_count_each_instruction_once(cycspan, firmware):
    loop = "movs r0, #200; 1:" + "muls r1, r1;" * 9 + "subs r0, #1; bne 1b; bx lr"
    elf = firmware(*assembly(loop, main="extern void tick(void); tick(); work();"),
                   Source('#include "board.h"\nvoid SysTick_Handler(void) {}\n'
                          "void tick(void) { board_start_systick(61); }", "tick.c"), cpu="m0")
    profile = cycspan.run(elf)
    assert profile.function("SysTick_Handler")["calls"] > 40
    assert [runs for runs, _ in costs(profile, "work")] == [1] + [200] * 11 + [1]
    cut = cycspan.run(elf, "--from", "work", "--max-cycles", 5)
    assert [runs for runs, _ in costs(cut, "work")] == [1] * 5
    assert len(cut["addresses"]) == 5


RESTLESS = """
    #include "board.h"
    volatile int count, ticks;
    void SysTick_Handler(void) { ticks++; }
    __attribute__((noinline, section(".data.in_ram"))) void in_ram(void) {
        for (int i = 1; i < 50; i++) count += ticks / i + BOARD_REGISTER(0xE000E018);
    }
    int main(void) {
        for (board_start_systick(197);;) {
            for (int i = 0; i < 500; i++) __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
            in_ram();
            for (int start = ticks; ticks < start + 3;) {}
            for (volatile int i = 0; i < 900; i++) {}
            __asm__("wfi");
        }
    }"""


@pytest.mark.parametrize("cpu", ["m4", "m7"])
def test_the_sums_hold_through_retries_waits_and_sleep_with_wait_states(cycspan, firmware, cpu):
    profile = cycspan.run(firmware(RESTLESS), "--cpu", cpu, "--chip", ROOT / "bench/flash.ini",
                          "--from", "main", "--max-cycles", 200_003)
    executions = sum(row["executions"] for row in profile["addresses"])
    retried = profile["total"]["instructions"] - executions
    assert 0 < retried <= 5 * profile.function("SysTick_Handler")["calls"]


TEMPLATES = Source("""
    #include <algorithm>
    #include <array>
    namespace dsp {
    template <int N> struct Window {
        std::array<int, N> cells;
        int median() { std::sort(cells.begin(), cells.end()); return cells[N / 2]; }
    };
    }
    dsp::Window<40> window;
    int main() {
        unsigned seed = 1;
        std::generate(window.cells.begin(), window.cells.end(), [&] { return seed *= 69069; });
        return window.median() == 0;
    }""", "templates.cc")


@pytest.mark.parametrize("sources, options", [
    (VIEWS, {}),
    (VIEWS, {"cflags": ["-gdwarf-4"], "opt": "-Os", "cpu": "m0"}),
    (VIEWS, {"compiler": "clang", "cflags": ["-gdwarf-4"]}),
    ([TEMPLATES], {"libc": "nano"}),
], ids=["gcc", "gcc-dwarf4-m0", "clang", "c++"])
def test_lines_and_inlined_frames_are_those_of_addr2line(cycspan, firmware, sources, options):
    elf = firmware(*sources, memory=HIGH, **options)
    profile = cycspan.run(elf)
    rows = [row for row in profile["addresses"]
            if not profile["functions"][row["function"]].get("file", "").endswith(".S")]
    expected = frames_by_addr2line(elf, [row["address"] for row in rows])
    for row in rows:
        ours, theirs = frames(profile, row), expected[row["address"]]
        assert [frame[1:] for frame in ours] == [frame[1:] for frame in theirs]
        # For an innermost C++ function with no mangled name, addr2line gives its host's.
        first = bool(theirs) and theirs[0][0] == profile["functions"][row["function"]]["name"]
        for (name, *_), (plain, *_) in zip(ours[first:], theirs[first:]):
            assert name == plain or name.endswith(f"::{plain}")  # it gives those no scope either
    assert max(map(len, expected.values())) >= 3


@pytest.mark.parametrize("compiler, flags",
                         [("gcc", ["-gdwarf-3"]), ("gcc", ["-gz"]), ("clang", [])])
def test_dropped_code_at_0_changes_no_line(cycspan, firmware, compiler, flags):
    """The dropped function inlines the same lines as the live ones that it lies over."""
    dropped = Source(f'#include "{ROOT}/tests/firmware/views.c"\n'
                     "int dropped(int n) { int sum = 0;\n"
                     + "sum += weigh(n++);\n" * 40 + "return sum; }")
    options = {"compiler": compiler, "cflags": flags, "ldflags": flags}
    low, high = (cycspan.run(firmware(dropped, "views_twin.c", memory=memory, **options))
                 for memory in ({}, HIGH))
    assert "dropped" not in low.names and low.function("filter")["address"] < 512
    assert ([frames(low, row) for row in low["addresses"]]
            == [frames(high, row) for row in high["addresses"]])


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("folder, source, path", [
    ("/job/build", "../src/./app.c", "/job/src/app.c"),
    (r"C:\work\Debug", r"..\Core\app.c", "C:/work/Core/app.c"),
    ("/job", r"D:\sdk\app.c", "D:/sdk/app.c"),
    ("build", "app.c", "build/app.c"),
    (".", "../app.c", "../app.c"),
])
def test_a_path_is_joined_to_the_folder_of_its_build(cycspan, firmware, tmp_path, version, folder,
                                                     source, path):
    (tmp_path / "app.c").write_text(f"#line 1 {json.dumps(source)}\nint app(void) {{ return 0; }}")
    tool("env", "-C", tmp_path, f"PWD={tmp_path}", "arm-none-eabi-gcc", "-mcpu=cortex-m4", "-c",
         f"-gdwarf-{version}", f"-fdebug-prefix-map={tmp_path}={folder}", "app.c")
    elf = firmware("int app(void); int main(void) { return app(); }", memory=HIGH,
                   ldflags=[str(tmp_path / "app.o")])
    profile = cycspan.run(elf)
    assert profile.function("app")["file"] == path
    assert frames(profile, addresses_of(profile, "app")[0]) == [(None, path, 1)]


def test_link_time_optimisation_keeps_each_inlined_function_in_its_file(cycspan, firmware):
    profile = cycspan.run(firmware(*VIEWS, cflags=["-flto"], ldflags=["-flto", "-g"], memory=HIGH))
    files = {(name, os.path.basename(file)) for row in profile["addresses"]
             for name, file, _ in frames(profile, row) if name and file}
    assert {("weigh", "views.c"), ("twin_work", "views_twin.c"), ("scale", "views_twin.c")} <= files
    assert ("weigh", "views_twin.c") not in files


def test_samples_have_addresses_whose_cycles_sum_to_the_rows(cycspan, firmware, tmp_path):
    elf = firmware(*VIEWS, memory=HIGH)
    exact = cycspan.run(elf)
    chosen = addresses_of(exact, "filter")[3:6] + addresses_of(exact, "main")[:1]
    pcs = [row["address"] for row, times in zip(chosen, [1, 2, 3, 1]) for _ in range(times)]
    trace = tmp_path / "trace.swo"
    trace.write_bytes(b"".join(struct.pack("<BI", 0x17, pc) for pc in reversed(pcs)))
    profile = cycspan.report(trace, "--elf", elf, "--sample-period", 64)
    rows = addresses_of(profile, "filter") + addresses_of(profile, "main")
    assert [(row["samples"], row["cycles"]) for row in rows] == [
        (1, 64), (2, 128), (3, 192), (1, 64)]
    assert [frames(profile, row) for row in rows] == [frames(exact, row) for row in chosen]
    assert all("executions" not in row for row in rows)


def saved_rows(*functions):
    rows = [{"name": name, "address": 4 * index + 4, "calls": 1, "self_cycles": 1,
             "total_cycles": 1, "file": file} for index, (name, file) in enumerate(functions)]
    return json.dumps({"schema": 1, "source": "measured", "total": {"cycles": len(rows)},
                       "functions": rows})


def test_libraries_are_inferred_from_paths_or_else_from_names(cycspan):
    top = "/var/lib/ci/freertos/drone"
    expected = {
        ("main", f"{top}/src/main.c"): "drone",
        ("mix", f"{top}/src/control/mixer.c"): "control",
        ("lfs_mount", f"{top}/third_party/littlefs/bd/lfs.c"): "littlefs",
        ("HAL_Init", f"{top}/Drivers/STM32F4xx_HAL_Driver/Src/hal.c"): "STM32F4xx_HAL_Driver",
        ("arm_fir_f32", f"{top}/Drivers/CMSIS/DSP/Source/Filtering/fir.c"): "CMSIS-DSP",
        ("vTaskDelay", f"{top}/lib/FreeRTOS-Kernel/tasks.c"): "FreeRTOS",
        ("sinf", "/build/newlib-3.3.0/newlib/libm/math/sf_sin.c"): "libm",
        ("_vfprintf_r", "/build/newlib-3.3.0/newlib/libc/stdio/vfprintf.c"): "libc",
        ("std::sort", "/usr/include/newlib/c++/12.2.1/bits/stl_algo.h"): "libstdc++",
        ("heapless::Vec::push", "/home/a/.cargo/registry/src/index.crates.io-6f17/heapless-0.8.0/"
                                "src/vec.rs"): "heapless-0.8.0",
        ("cysp_dump", f"{top}/profiler/dump.c"): "cycspan",
        ("__aeabi_uidiv", None): "libgcc",
        ("__udivmoddi4", None): "libgcc",
        ("memcpy", None): "libc",
        ("tflite::Invoke(int)", None): "tflite",
        ("memcpy_fast", None): None,
    }
    rows = cycspan.report("-", input=saved_rows(*expected))["functions"]
    assert {(row["name"], row.get("file")): row.get("library") for row in rows} == expected


@pytest.mark.parametrize("key, index, change", [
    ("addresses", 0, {"function": 999}), ("addresses", 0, {"location": 9999}),
    ("addresses", 0, {"address": 2 ** 40}), ("locations", 0, {"file": 99}),
    ("locations", 0, {"inlined": "loop", "inlined_at": 0}), ("locations", 1, {"inlined_at": 0}),
])
def test_a_saved_profile_whose_code_does_not_hang_together_is_refused(cycspan, firmware, key, index,
                                                                      change):
    profile = cycspan.run(firmware(*VIEWS))
    profile[key][index] |= change
    assert "addresses must" in cycspan("report", "-", input=json.dumps(profile), status=2).stderr


def test_a_function_is_placed_at_its_definition_and_not_its_prototype(cycspan, firmware):
    elf = firmware("""#include <stdlib.h>
        static int order(const void *a, const void *b) { return *(char *)a - *(char *)b; }
        int main(void) { char text[] = "bac"; qsort(text, 3, 1, order); return *text - 'a'; }""",
                   libc="newlib")
    row = cycspan.run(elf).function("qsort")
    assert (os.path.basename(row["file"]), row["library"]) == ("qsort.c", "libc")
