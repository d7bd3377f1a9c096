# SPDX-License-Identifier: MIT
"""`cycspan report` on a raw copy of RAM."""

import json
import random
import struct
import subprocess
import time

import pytest

import qemu
from command import STUCK_AFTER_SECONDS
from profiled import calls, cpu_option, options, program
from toolchain import ROOT, tool

RAM = 0x20000000
CALLS = {"wait_for_ever": 1, "control": 1, "step": 10, "work": 11, "IRQ0_Handler": 1,
         "bad_driver": 1}
STACKS = [
    {"context": "IRQ 0", "was_running": True, "calls": ["bad_driver", "IRQ0_Handler"]},
    {"context": "main", "was_running": False, "calls": ["wait_for_ever"]},
    {"context": "motor", "was_running": False, "calls": ["step", "control"]},
]
SAVE_RAM = """extern char board_data_start[], board_bss_end[];
    HIDDEN void save_ram(void) {
        board_write(0, board_data_start, board_bss_end - board_data_start); }"""


def stacks(profile):
    return profile["stacks"][:1] + sorted(profile["stacks"][1:], key=lambda s: s["context"])


def symbol(elf, name):
    lines = tool("arm-none-eabi-nm", elf).splitlines()
    return next(int(line.split()[0], 16) for line in lines if line.endswith(f" {name}"))


@pytest.fixture(scope="module")
def halted(firmware, cycspan):
    """Runs firmware that writes its RAM to the console. Gives the ELF and that file."""

    def run(source="crash.c", build="m4", **more):
        elf = firmware(source, **options(build, **more))
        ram = elf.with_suffix(".bin")
        cycspan("run", elf, *cpu_option(build), "--console", ram, status=None)
        return elf, ram

    return run


@pytest.fixture(scope="module")
def crash(halted):
    return halted()


@pytest.mark.parametrize("build", ["m4", "m0-Os", "m4f-lto", "m33-clang-O0",
                                   "m55-Os-5-events-totals"])
def test_a_crash_leaves_the_profile_and_each_call_stack(halted, cycspan, build):
    elf, ram = halted(build=build)
    profile = cycspan.report(ram, "--elf", elf)
    assert calls(profile) == CALLS
    assert stacks(profile) == STACKS
    assert [(row["name"], row["events"]) for row in profile["counters"]] == [("steps", 10)]
    assert "lower_bound" in profile.function("bad_driver")["flags"]
    assert profile.function("wait_for_ever")["flags"] == ["open"]  # its time stood still


def test_it_needs_no_dump_code_and_agrees_with_the_machine(crash, firmware, cycspan):
    elf, ram = crash
    assert " cysp_dump\n" not in tool("arm-none-eabi-nm", elf)
    plain = cycspan.run(firmware("crash.c", config={"ENABLE": 0}), status=None)
    assert cycspan.report(ram, "--elf", elf).function("work")["total_cycles"] == pytest.approx(
        plain.function("work")["total_cycles"], rel=0.02)


def test_the_table_shows_the_stacks_and_so_does_a_saved_profile(crash, cycspan):
    elf, ram = crash
    table = cycspan("report", ram, "--elf", elf).stdout
    assert "Call stack of IRQ 0, which ran last:\n  in   bad_driver\n  from IRQ0_Handler\n" in table
    saved = json.dumps(cycspan.report(ram, "--elf", elf))
    assert cycspan("report", "-", input=saved).stdout == table


def test_a_crash_leaves_the_rings_last_events(halted, cycspan):
    elf, ram = halted(config={"TRACE": 16})
    profile = cycspan.report(ram, "--elf", elf)
    assert [(e["context"], e["kind"], e["name"]) for e in profile["last_events"][1:]] == [
        ("motor", "enter", "step"), ("motor", "enter", "work"), ("motor", "exit", "work"),
        ("motor", "mark", "last words"), ("IRQ 0", "enter", "IRQ0_Handler"),
        ("IRQ 0", "enter", "bad_driver"), ("IRQ 0", "enter", "work"), ("IRQ 0", "exit", "work")]
    assert 1000 <= profile["last_events"][-2]["cycles_before"] <= 2200  # 500 turns of a loop
    assert [stack["calls"][:-1] for stack in profile["stacks"]] == [
        ["bad_driver", "IRQ0_Handler"], ["step"]]
    assert profile["loop"]["count"] == 9
    assert "mark" in cycspan("report", ram, "--elf", elf).stdout


def test_a_stopped_session_reads_as_its_own_dump_does(halted, cycspan):
    elf, both = halted(program(SAVE_RAM + """
        #include <cycspan/counters.h>
        #include <cycspan/operators.h>
        #include <cycspan/snapshot.h>
        static const uint32_t events[] = {CYSP_DWT_EVENTS};
        CYSP_SNAPSHOT(watch, "watch", events);
        CYSP_OPERATOR_TABLE(net, 4, 4);
        static struct cysp_operators recorder;
        static struct cysp_operator_event entries[8];
        KEPT void work(void) { spin(100); }""", """
        start();
        cysp_counter_t lap = cysp_counter_alloc(CYSP_COUNTER_ELAPSED, "lap");
        static struct cysp_counter_histogram bins;
        static struct cysp_counter_watch binned = {.histogram = &bins};
        cysp_counter_set_watch(lap, &binned);
        cysp_operators_open(&recorder, &net, entries, 8);
        for (int i = 0; i < 5; i++) {
            cysp_counter_begin(lap); cysp_snapshot_start(&watch);
            uint32_t event = cysp_operator_begin(&recorder, "conv");
            work();
            cysp_operator_end(&recorder, event);
            cysp_snapshot_stop(&watch); cysp_counter_end(lap);
        }
        cysp_set_clock(CORE_HZ / 2); work();
        cysp_stop(); save_ram()"""))
    memory, mark, rest = both.read_bytes().partition(b"@cysp")
    both.write_bytes(memory)
    from_ram = cycspan.report(both, "--elf", elf)
    from_log = cycspan.report("-", "--elf", elf, input=(mark + rest).decode())
    assert from_log["counters"] and from_log["snapshots"] and from_log["operators"]
    assert sum(each["count"] for each in from_ram["counters"][0]["histogram"]) == 5
    assert {**from_ram, "notes": from_ram["notes"][:-1]} == from_log


def test_samples_and_call_counts_are_read_too(halted, cycspan):
    source = program(SAVE_RAM + """
        #include <cycspan/sampling.h>
        KEPT void work(void) { spin(100); }""", """
        start();
        for (int i = 0; i < 7; i++) { work(); SAMPLE; }
        save_ram(); board_exit(0)""")
    elf, ram = halted(source, instrument=False, core=True,
                      cflags=["-DSAMPLE=cysp_tick(); cysp_sample_at((uintptr_t)work, 100)"])
    row = cycspan.report(ram, "--elf", elf).function("work")
    assert row["samples"] == 7 and "lower_bound" in row["flags"]
    elf, ram = halted(source, instrument=False, core=True,
                      cflags=["-DSAMPLE", f"@{ROOT / 'core/flags/count-gcc'}"])
    assert cycspan.report(ram, "--elf", elf).function("work")["calls"] == 7


def test_calls_with_no_room_are_in_the_stack(halted, cycspan):
    elf, ram = halted(program(SAVE_RAM + """
        KEPT void dive(int left) { if (left) dive(left - 1); save_ram(); board_exit(0); }""",
                              "start(); dive(5)"),
                      config={"FUNCTIONS": 4, "DEPTH": 4, "CONTEXTS": 2})
    (stack,) = cycspan.report(ram, "--elf", elf)["stacks"]
    assert stack["calls"] == ["[calls with no room: 2]", *4 * ["dive"]]


def test_memory_from_qemus_monitor(firmware, cycspan, tmp_path):
    elf = firmware("crash.c", **options("m4", cflags=["-DSTAY"]))
    console, ram = tmp_path / "console", tmp_path / "ram.bin"
    words = [word.replace("stdio,", f"file,path={console},") for word in qemu.command(elf, "m4")]
    with subprocess.Popen(["timeout", str(STUCK_AFTER_SECONDS), *words, "-monitor", "stdio",
                           "-icount", "shift=4"],
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        while process.poll() is None and not (console.exists() and console.stat().st_size):
            time.sleep(0.01)
        print(f'stop\npmemsave {RAM} {1 << 20} "{ram}"\nquit', file=process.stdin, flush=True)
        assert process.wait() == 0  # closing its input first would drop the commands
    profile = cycspan.report(ram, "--elf", elf)
    assert calls(profile) == CALLS
    assert stacks(profile) == STACKS
    assert "SysTick" in profile["clock"] and profile["cpu"] == "m4"


def test_code_that_runs_from_ram_shares_a_page_with_the_state(halted, cycspan):
    elf, ram = halted(config={"CODE_SECTION": '".ramfunc"'})
    profile = cycspan.report(ram, "--elf", elf)
    assert calls(profile) == CALLS and stacks(profile) == STACKS


def test_the_base_is_found_whatever_lies_around(crash, cycspan, tmp_path):
    elf, ram = crash
    at = ram.read_bytes().index(struct.pack("<I", 0xC1C59A5E))
    other = struct.pack("<7I", 0xC1C59A5E, 1, 0x30000000, 0xC1C59A5E ^ 0x30000000, 0, 0, 0)
    for lead in (b"{", other + b"@cysp1 1 0 H\n", bytes(65536 - at - 2)):
        (tmp_path / "wide.log").write_bytes(lead + ram.read_bytes() + bytes(99))
        assert calls(cycspan.report(tmp_path / "wide.log", "--elf", elf)) == CALLS
    with ram.open("rb") as stream:
        assert calls(cycspan.report("-", "--elf", elf, stdin=stream)) == CALLS


def test_each_wrong_input_has_its_own_error(crash, firmware, cycspan, tmp_path):
    elf, ram = crash
    whole = ram.read_bytes()
    version = whole.index(struct.pack("<I", 0xC1C59A5E)) + 4
    stripped = tmp_path / "stripped.elf"
    tool("arm-none-eabi-strip", elf, "-o", stripped)
    # An ID of the same length moves nothing, so only the ID tells the builds apart.
    rebuilt = firmware("crash.c", **options("m4", ldflags=["-Wl,--build-id=0x" + "5a" * 20]))
    for contents, given, message in [
        (whole, None, "add --elf"),
        (whole, stripped, "unstripped"),
        (whole, rebuilt, "is not from"),
        (whole, firmware("halt_sweep.c", **options("m4")), "give the ELF that ran"),
        (bytes(len(whole)), elf, "no started core"),
        (whole[version - 4:version + 40], elf, "dump all of RAM"),
        (whole[:version] + b"\2" + whole[version + 1:], elf, "update cycspan"),
    ]:
        (tmp_path / "bad.bin").write_bytes(contents)
        done = cycspan("report", tmp_path / "bad.bin", *(["--elf", given] if given else []),
                       status=2)
        assert message in done.stderr


def test_corrupt_state_is_refused(crash, cycspan, tmp_path):
    elf, ram = crash
    whole = ram.read_bytes()
    profiler = symbol(elf, "cysp_profiler") - RAM
    parts = symbol(elf, "cysp_session") + symbol(elf, "cysp_layout_parts") - RAM
    (part,) = struct.unpack_from("<I", whole, parts)
    work = whole.index(struct.pack("<I", symbol(elf, "work") | 1), profiler)
    for offset, value, message in [
        (part - RAM, part, "never ends"),
        (part - RAM + 8, RAM + 1, "leads elsewhere"),
        (parts, 0x40000000, "0x4000000"),
        (profiler, 0, "guard word"),
        (profiler + symbol(elf, "cysp_layout_current"), RAM, "leaves its table"),
        (work, symbol(elf, "work") + 5, "no function"),
        (work + 24, 1 << 28, "do not add up"),  # its total
    ]:
        broken = bytearray(whole)
        struct.pack_into("<I", broken, offset, value)
        (tmp_path / "bad.bin").write_bytes(broken)
        assert message in cycspan("report", tmp_path / "bad.bin", "--elf", elf, status=2).stderr


def test_random_damage_gives_a_report_or_an_error(crash, cycspan, tmp_path):
    elf, ram = crash
    words = list(struct.unpack(f"<{ram.stat().st_size // 4}I", ram.read_bytes()))
    used = [index for index, word in enumerate(words) if word]
    chance = random.Random(1)
    statuses = set()
    for _ in range(60):
        broken = list(words)
        for index in chance.sample(used, 3):
            broken[index] = chance.choice([chance.getrandbits(32), words[chance.choice(used)]])
        (tmp_path / "bad.bin").write_bytes(struct.pack(f"<{len(words)}I", *broken))
        statuses.add(cycspan("report", tmp_path / "bad.bin", "--elf", elf, status=None).returncode)
    assert statuses == {0, 2}
