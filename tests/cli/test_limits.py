# SPDX-License-Identifier: MIT
"""Each limit of docs/limits.md, at it and just past it, under caps on memory and time."""

import json
import random
import subprocess

import pytest

from books import balanced
from capped import GIB, MIB, PROGRAM, RAM, capped, grow, refusal, write_elf
from command import Profile
from dumps import dump, line
from toolchain import ROOT

BIG_RAM = {"RAM_SIZE": 16 * MIB}


def as_json(*arguments, **options):
    return Profile(capped(*arguments, "--format", "json", **options))


def run(*arguments, **options):
    return as_json("run", *arguments, **options)


def scattered(count):
    """Each is copied from a flash of its own into the middle of a RAM of its own."""
    return [(0x1000000 + 0x10000 * i, RAM + 0x280000 + 2 * MIB * i, 4) for i in range(count - 1)]


@pytest.mark.parametrize("shape, most, words", [
    (lambda n: {"segments": scattered(n)}, 256, "256 segments"),
    (lambda n: {"segments": [(0x1000000, 0x1000000, n - len(PROGRAM))]}, 256 * MIB, "256 MiB to"),
    (lambda n: {"symbols": n}, 1 << 22, "4194304 symbols"),
    (lambda n: {"functions": n}, 1 << 20, "1048576 functions"),
], ids=["segments", "bytes", "symbols", "functions"])
def test_an_elf(tmp_path, shape, most, words):
    elf = write_elf(tmp_path / "big.elf", **shape(most))
    assert run(elf, mib=768, seconds=10)["total"]["instructions"] == 3
    write_elf(elf, **shape(most + 1))
    for command in "run", "check":
        assert f"more than the limit of {words}" in refusal(command, elf)


def test_the_size_of_an_elf(tmp_path):
    elf = grow(write_elf(tmp_path / "big.elf"), 4 * GIB)
    assert run(elf)["end"] == "whole"
    assert "4096 MiB" in refusal("run", grow(elf, 4 * GIB + 1))


def test_the_size_of_a_raw_image(tmp_path):
    (image := tmp_path / "big.bin").write_bytes(PROGRAM)
    assert run(grow(image, 256 * MIB), mib=768, seconds=10)["end"] == "whole"
    assert "256 MiB" in refusal("run", grow(image, 256 * MIB + 1), mib=512)


def test_the_segments_of_a_hex_file(tmp_path):
    def record(kind, data):
        body = bytes([len(data), 0, 0, kind]) + data
        return f":{body.hex()}{-sum(body) & 255:02x}\n"

    def write(count):
        blocks = (record(4, bytes([i >> 8, i & 255])) + record(0, PROGRAM) for i in range(count))
        (tmp_path / "big.hex").write_text("".join(blocks) + record(1, b""))
        return tmp_path / "big.hex"

    assert run(write(256), mib=512)["end"] == "whole"
    assert "256 segments" in refusal("run", write(257), mib=512)


def test_a_hundred_thousand_functions_that_all_run(firmware, tmp_path):
    count = 100_000
    (source := tmp_path / "many.S").write_text(
        ".syntax unified\n.thumb\n.globl main\n.thumb_func\nmain: push {lr}\n"
        + "".join(f"bl f{i}\n" for i in range(count)) + "movs r0, #0\npop {pc}\n"
        + "".join(f".thumb_func\nf{i}: bx lr\n" for i in range(count)))
    saved = tmp_path / "many.json"
    capped("run", firmware(source), "-o", saved, mib=512, seconds=20)
    rows = json.loads(saved.read_text())["functions"]
    assert [row["calls"] for row in rows if row["name"][0] == "f"] == [1] * count
    assert "99,9" in capped("report", saved, seconds=20).stdout  # the rows that are left out


def test_the_size_of_a_log(tmp_path):
    (log := tmp_path / "big.log").write_text("".join(dump()))
    assert "whole" in capped("report", grow(log, 128 * MIB), "--list-dumps", mib=64).stdout
    assert "limit of 64 GiB" in refusal("report", grow(log, 64 * GIB + 1))
    assert "limit of 64 GiB" in refusal("report", log, "--swo")


def test_the_size_of_a_saved_profile(tmp_path):
    text = (ROOT / "tests/saved/1/run.json").read_text()
    (saved := tmp_path / "big.json").write_text("{" + " " * 8 * MIB + text[1:])
    assert "leaf" in capped("report", saved, mib=64).stdout
    assert "damaged" in refusal("report", grow(saved, GIB), mib=64)
    assert "limit of 1 GiB" in refusal("report", grow(saved, GIB + 1), mib=64)


def test_nesting_in_a_saved_profile(tmp_path):
    (saved := tmp_path / "deep.json").write_text('{"schema": 1, "clock_hz": ' + "[" * MIB)
    assert "damaged" in refusal("report", saved)


def with_line(body):
    """A dump whose second line is of a type that no reader knows."""
    first, _, *rest = dump()
    return "".join([first, line(f"1abcdef 1 Z {body}"), *rest])


@pytest.mark.parametrize("body", [
    lambda more: "=" + "x" * (2048 - len(line("1abcdef 1 Z =").strip()) + more),
    lambda more: " ".join("1" * (64 + more)),
], ids=["bytes", "fields"])
def test_a_line(tmp_path, body):
    for more, losses in enumerate([0, 1]):
        (log := tmp_path / "uart.log").write_text(with_line(body(more)))
        profile = as_json("report", log)
        assert profile["losses"].get("damaged_line", 0) == losses


def test_the_lines_of_a_dump(tmp_path):
    (log := tmp_path / "uart.log").write_text(dump()[0] + line("1abcdef fffff E 1 0"))
    assert as_json("report", log)["losses"]["damaged_line"] == MIB - 2
    log.write_text(dump()[0] + line("1abcdef 100000 E 1 0"))
    assert "1048576 lines" in refusal("report", log)


@pytest.fixture(scope="module")
def counted(firmware, tmp_path_factory):
    """Builds firmware with a variable `count`. Gives a function that runs it with any value."""

    def build(source):
        elf = firmware(f'#include "board.h"\nvolatile unsigned count = 1;\n{source}',
                       memory=BIG_RAM)
        word = tmp_path_factory.mktemp("count") / "word"

        def run_with(count, *arguments, through=as_json, **options):
            word.write_bytes(count.to_bytes(4, "little"))
            return through("run", elf, "--load", f"{word}@count", *arguments, **options)

        return run_with

    return build


def test_call_depth(counted):
    dive = counted("""__attribute__((noipa)) void dive(void) { if (--count) dive(); asm(""); }
                      int main(void) { dive(); return 0; }""")
    most = (1 << 20) - 2  # beside the reset handler and main
    assert dive(most, mib=512).function("dive")["calls"] == most
    assert "1048576 calls deep" in dive(most + 1, status=3, mib=512)["end_reason"]


def test_contexts(counted):
    spawn = counted("""
        static unsigned stacks[2100][256], made;
        void task(void) { for (;;) asm volatile("svc 0"); }
        __attribute__((used)) unsigned *next_stack(void) {
            if (made == count) board_exit(0);
            unsigned *frame = &stacks[made++][248];
            frame[6] = (unsigned)task - 1, frame[7] = 1 << 24;
            return frame;
        }
        __attribute__((naked)) void SVC_Handler(void) {
            asm("bl next_stack; msr psp, r0; mvn lr, #2; bx lr");
        }
        int main(void) { asm volatile("svc 0"); }""")
    most = 2048 - 2  # beside the main thread and the handler
    for more, losses in enumerate([{}, {"tasks_merged": 1}]):
        profile = spawn(most + more)
        assert (len(profile["contexts"]), profile["losses"]) == (2048, losses)
        assert profile.function("task")["calls"] == most + more


def test_timeline_events(counted):
    loop = counted("""__attribute__((noipa)) void leaf(void) {}
                      __attribute__((noipa)) void step(void) { while (count--) leaf(); asm(""); }
                      int main(void) { step(); return 0; }""")
    for calls, is_full in ((1 << 18) - 1, False), (1 << 18, True):  # two ends and two stretches
        table = loop(calls, "--iteration", "step", through=capped, mib=768, seconds=10).stdout
        assert ("timeline_full" in table) == is_full


ENDLESS = {
    "recursion": ("void f(void) { f(); sink++; } int main(void) { f(); }", 3, "stack overflow"),
    "spin": ("int main(void) { for (;;) {} }", 3, "main"),
    "counting": ("int main(void) { for (;;) sink++; }", 0, "2^31 awake cycles"),
    "sleeping": ("""void SysTick_Handler(void) { sink++; }
        int main(void) { board_start_systick(1 << 24); for (;;) asm("wfi"); }""", 0, "an hour"),
    "printing": ("""static char text[1 << 20];
        int main(void) {
            unsigned console = board_semihost(1, (const unsigned[]){(unsigned)":tt", 4, 3});
            for (;;) board_semihost(5, (const unsigned[]){console, (unsigned)text, sizeof text});
        }""", 0, "endless output"),
    "writing": (r"""static char text[1 << 20];
        int main(void) {
            unsigned file = board_semihost(1, (const unsigned[]){(unsigned)"f", 6, 1});
            for (int operation = 5;; operation ^= 3) {
                board_semihost(operation, (const unsigned[]){file, (unsigned)text, sizeof text});
                board_semihost(10, (const unsigned[]){file, 0});
            }
        }""", 0, "endless output"),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_endless_firmware_ends_with_a_diagnosis(firmware, tmp_path, name):
    source, status, words = ENDLESS[name]
    elf = firmware(f'#include "board.h"\nvolatile unsigned sink;\n{source}', opt="-O1")
    profile = run(elf, "--console", "/dev/null", "--files", tmp_path, status=status, seconds=10)
    assert words in profile["end_reason"] and words in profile.console
    assert profile["end"] != "whole"


RECURSION = """
    #define APART __attribute__((noipa))
    volatile unsigned settings[32] = {[29] = 7, 7, 7};
    void pong(unsigned depth);
    APART void ping(unsigned depth) {
        if (depth == LAST || settings[29] + settings[30] + settings[31] != 21) asm("udf 0");
        pong(depth + 1); asm("");
    }
    APART void pong(unsigned depth) { ping(depth); asm(""); }
    int main(void) { ping(1); asm(""); }"""


@pytest.mark.parametrize("cpu", ["m0", "m4"])
def test_a_recursion_that_ruins_a_variable_is_blamed_for_what_follows(firmware, cpu):
    profile = run(firmware(RECURSION, cpu=cpu, cflags=["-DLAST=0"]), status=3)
    assert profile["end_reason"].startswith(
        "stack overflow: recursion ran into the variable settings; then undefined instruction")


def test_a_recursion_that_fits_is_folded_and_not_blamed(firmware):
    profile = run(firmware(RECURSION, cflags=["-DLAST=100"]), status=3)
    assert profile["end_reason"].startswith("undefined instruction")
    assert [place.split()[0] for place in profile["backtrace"]] == [
        "ping", "pong", "ping", "main", "Reset_Handler"]
    assert profile["backtrace"][2].endswith("(these 2 calls, 99 times)")


def test_a_jump_into_empty_memory(firmware):
    elf = firmware("""unsigned empty[1 << 21];
        int main(void) { ((void (*)(void))((unsigned)empty | 1))(); asm(""); }""", memory=BIG_RAM)
    reason = run(elf, status=3)["end_reason"]
    assert reason.startswith("running through zeroed memory at 0x20000000, reached from main")


def test_versions_of_code(counted):
    rewrite = counted("""
        volatile unsigned short code[3];
        int main(void) {
            for (; count; count--) {  // movs r0, #low; movs r1, #high; bx lr
                code[0] = 0x2000 | (count & 255), code[1] = 0x2100 | count >> 8, code[2] = 0x4770;
                ((void (*)(void))((unsigned)code | 1))();
            }
            return 0;
        }""")
    assert rewrite(4096)["end"] == "whole"
    assert "4096 versions of the code" in rewrite(4097)["end_reason"]


def test_max_cycles_lifts_the_limit_on_output(firmware):
    elf = firmware('#include "board.h"\n' + ENDLESS["printing"][0], opt="-O1")
    profile = run(elf, "--console", "/dev/null", "--max-cycles", "30k", "--from", "main")
    assert profile["end"] == "whole" and profile.function("board_semihost")["calls"] > 1100


def test_wild_jumps_end_in_a_fault_or_a_hang(firmware, tmp_path):
    elf = firmware("""volatile unsigned char noise[4096] = {1};
        int main(void) { ((void (*)(void))((unsigned)noise | 1))(); for (;;) {} }""")
    for seed in range(40):
        (noise := tmp_path / "noise").write_bytes(random.Random(seed).randbytes(4096))
        profile = run(elf, "--load", f"{noise}@noise", "--max-cycles", "1M", status=3,
                      stderr=subprocess.DEVNULL)
        assert profile["end"] in ("fault", "hang") and profile["backtrace"], seed
        balanced(profile)
