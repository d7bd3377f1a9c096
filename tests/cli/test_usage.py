# SPDX-License-Identifier: MIT
"""Help, bad usage, unreadable firmware, and what surrounds a run."""

import re
import subprocess

import pytest

from terminal import on_terminal

ENDLESS = """#include "board.h"
volatile unsigned turns;
__attribute__((noinline)) void step(void) { turns = turns * 5 + 1; } /* no even steps to skip */
int main(void) { board_print("hello\\n"); for (;;) step(); }
"""


@pytest.fixture(scope="module")
def endless(firmware):
    return firmware(ENDLESS)


def refusal(cycspan, *arguments):
    done = cycspan(*arguments, status=2)
    assert not done.stdout and re.fullmatch(r"cycspan: .+\n", done.stderr), done.stderr
    return done.stderr


def test_every_command_has_help_with_examples(cycspan):
    listed = cycspan("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in listed.splitlines()]
    assert {"run", "report"} <= set(commands)
    for command in commands:
        shown = cycspan(command, "--help").stdout
        assert f"Examples:\n  cycspan {command} " in shown
        assert shown == cycspan("help", command).stdout
    listed = " ".join(cycspan("run", "--help").stdout.split())
    assert all(names in listed for names in (": m0, m0plus, m3,", ", rp2040,", ": table, json"))
    assert re.fullmatch(r"cycspan \d+\.\d+\.\d+\n", cycspan("--version").stdout)
    assert "Usage:" in cycspan(status=2).stderr


@pytest.mark.parametrize("arguments, message", [
    ("rnu", "did you mean run?"),
    ("--verison", "did you mean --version?"),
    ("run", "needs FIRMWARE.elf"),
    ("run a b", "'b' is one argument too many"),
    ("run a --max_cycles=5", "did you mean --max-cycles?"),
    ("run a -z", "no option -z"),
    ("run a -cpu m4", "no option -cpu (did you mean --cpu?)"),
    ("run --cpu=m4 -clock 1M a", "no option -clock (did you mean --clock?)"),
    ("report - -top 3", "no option -top (did you mean --top?)"),
    ("help rnu", "did you mean run?"),
    ("run a --help=me", "takes no value"),
    ("run a -o", "--output needs a value"),
    ("run a --format jsno", "did you mean json?"),
    ("run a --cpu m4f", "did you mean m4?"),
    ("run a --clock 168", "such as 168M"),
    ("run a --clock 1e99", "not a rate"),
    ("run a --max-cycles 0", "not a whole number"),
    ("run a --max-cycles -1", "not a whole number"),
    ("run a --max-cycles 1.5", "not a whole number"),
    ("run a --max-cycles 1,000", "not a whole number"),
    ("run a --until f:x", "not a whole number"),
    ("run a --until :3", "name a function"),
    ("report a --top some", "nor 'all'"),
    ("report absent.log", "cannot read absent.log: No such file"),
    ("report /", "Is a directory"),
])
def test_bad_usage_gets_one_line(cycspan, arguments, message):
    assert message in refusal(cycspan, *arguments.split())


@pytest.mark.parametrize("spoil, message", [
    (lambda elf: b"", "is empty"),
    (lambda elf: b":020000040800F2\n", "cut off"),
    (lambda elf: b"int main(void) { return 0; }\n", "not an ELF file"),
    (lambda elf: elf[:20], "cut off"),
    (lambda elf: elf[:200], "cut off"),
    (lambda elf: elf[:-1], "cut off"),
    (lambda elf: elf[:16] + b"\1" + elf[17:], "not a linked program"),
])
def test_unreadable_firmware_gets_one_line(cycspan, endless, tmp_path, spoil, message):
    (bad := tmp_path / "bad.elf").write_bytes(spoil(endless.read_bytes()))
    assert message in refusal(cycspan, "run", bad)


def test_mistakes_are_caught_before_the_run(cycspan, endless, tmp_path):
    assert "is a directory" in refusal(cycspan, "run", tmp_path)
    assert "No such file" in refusal(cycspan, "run", tmp_path / "absent.elf")
    assert "cycspan run" in refusal(cycspan, "report", endless)
    assert "cycspan run" in refusal(cycspan, endless)
    for command in "run", "verify":
        for option in "--until", "--from", "--entry", "--stub":
            assert "did you mean step?" in refusal(cycspan, command, endless, option, "setp")
        assert "did you mean rp2040?" in refusal(cycspan, command, endless, "--chip", "rp2400")
    assert "did you mean step?" in refusal(cycspan, "run", endless, "--iteration", "setp")
    assert "did you mean turns?" in refusal(cycspan, "run", endless, "--load", "/dev/null@truns")
    for option in "-o", "--console":
        assert "No such file" in refusal(cycspan, "run", endless, option, tmp_path / "no/a.json")
        assert "Is a directory" in refusal(cycspan, "run", endless, option, tmp_path)
        assert "overwrite" in refusal(cycspan, "run", endless, option, endless)


@pytest.mark.parametrize("clock, hz", [
    ("168M", 168_000_000), ("32.768kHz", 32_768), ("1.1G", 1_100_000_000), ("64e6", 64_000_000)])
def test_rates_are_read_exactly(cycspan, endless, clock, hz):
    profile = cycspan.run(endless, "--clock", clock, "--cpu", "Cortex-M7", "--until", "step")
    assert (profile["clock_hz"], profile["cpu"]) == (hz, "m7")


def test_a_saved_run_reports_the_same(cycspan, endless, tmp_path):
    saved, console = tmp_path / "saved.json", tmp_path / "console.txt"
    run = ("run", endless, "--until", "step:1k")
    assert cycspan(*run, "-o", saved, "--console", console).stderr == ""
    assert console.read_text() == "hello\n"
    assert cycspan.report(saved).function("step")["calls"] == 1000
    assert cycspan.report(saved).process.stdout == saved.read_text()
    table = cycspan(*run).stdout
    assert table == cycspan("report", saved).stdout and " modelled cycles" in table


def test_a_console_that_cannot_be_written_fails_the_run(cycspan, endless):
    done = cycspan("run", endless, "--until", "step", "--console", "/dev/full", status=2)
    assert "No space left" in done.stderr and "step" in done.stdout


def test_the_report_starts_on_its_own_line_in_a_shared_log(cycspan, firmware):
    elf = firmware("int main(void) { *(volatile char *)0xE0000000 = '>'; return 0; }")
    log = subprocess.check_output([cycspan.path, "run", elf], stderr=subprocess.STDOUT)
    assert log.startswith(b">\nfirmware.elf on m4")


def test_a_terminal_shows_progress_and_ctrl_c_gives_the_profile(cycspan, endless):
    shown = on_terminal([cycspan.path, "run", endless, "--max-cycles", "20G"],
                        interrupt_at="Ctrl-C gives")
    report = shown.split("\r\x1b[K")[-1]
    assert report.startswith("firmware.elf on m4") and "Cut short" in report and " step\n" in report


def test_a_fault_is_placed_by_line_where_dropped_code_overlays_it(cycspan, firmware):
    dropped = "sink = sink * 3 + 1;\n" * 300
    elf = firmware("volatile int sink;\n__attribute__((noipa)) void crash(void) {\n"
                   "sink = 1;\n__builtin_trap();\n}\nint main(void) { crash(); }\n"
                   f"void dropped(void) {{\n{dropped}}}\n", memory={"FLASH": 0})
    assert re.search(r"crash at \S*main\.c:4\n", cycspan.run(elf, status=3).console)
