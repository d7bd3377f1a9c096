# SPDX-License-Identifier: MIT
"""Runs firmware in QEMU, which serves as an independent account of what it does."""

import bisect
import contextlib
import os
import subprocess
import tty
from collections import Counter
from pathlib import Path

from command import STUCK_AFTER_SECONDS
from toolchain import ROOT, tool

# The micro:bit is QEMU's only M0, given here as much memory as board.ld assumes.
MICROBIT = ["microbit", "-global", "nrf51-soc.flash-size=4194304",
            "-global", "nrf51-soc.sram-size=1048576"]
BOARDS = {
    "m0": MICROBIT,
    "m0plus": MICROBIT,
    "m3": ["mps2-an385"],
    "m4": ["mps2-an386"],
    "m4f": ["mps2-an386"],
    "m7": ["mps2-an500"],
    "m23": ["mps2-an505"],
    "m33": ["mps2-an505"],
    "m55": ["mps2-an505"],
}


def memory(cpu: str) -> dict[str, int]:
    """The `memory` option for firmware that is to run in QEMU. The AN505 starts in Secure state."""
    return {"FLASH": 0x10000000, "RAM": 0x38000000} if BOARDS[cpu] == ["mps2-an505"] else {}


def command(elf: Path, cpu: str) -> list[str]:
    return ["qemu-system-arm", "-M", *BOARDS[cpu], "-nodefaults", "-nic", "none",
            "-display", "none", "-chardev", "stdio,id=console",
            "-semihosting-config", "enable=on,target=native,chardev=console", "-kernel", str(elf)]


def run(elf: Path, cpu: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    """The firmware's console is the process's standard output, and its status the process's.

    The console is a terminal, as cycspan's is: newlib asks, and buffers according to the answer.
    """
    words = ["timeout", str(STUCK_AFTER_SECONDS), *command(elf, cpu), *arguments]
    screen, terminal = os.openpty()
    tty.setraw(terminal)
    printed = bytearray()
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=terminal) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # how a terminal says that its writer has gone
            while chunk := os.read(screen, 65536):
                printed += chunk
    os.close(screen)
    return subprocess.CompletedProcess(words, process.returncode, printed.decode(errors="replace"))


def build_plugin(folder: Path) -> Path:
    tool("gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC",
         ROOT / "tests/oracle/count.c", "-o", folder / "count.so")
    return folder / "count.so"


def count(elf: Path, cpu: str, plugin: Path,
          *arguments: str) -> tuple[subprocess.CompletedProcess[str], Counter[int]]:
    """Gives the finished process, and how often the instruction at each address ran."""
    log = elf.with_suffix(".counts")
    done = run(elf, cpu, "-plugin", str(plugin), "-d", "plugin", "-D", str(log), *arguments)
    counts: Counter[int] = Counter()
    for address, runs in map(str.split, log.read_text().splitlines()):
        counts[int(address, 16)] += int(runs)
    return done, +counts


def functions_by_address(elf: Path) -> dict[int, str]:
    rows = (line.split("|") for line in tool("arm-none-eabi-nm", "-f", "sysv", elf).splitlines())
    return {int(row[1], 16) & ~1: row[0].strip() for row in rows
            if len(row) == 7 and row[3].strip() == "FUNC" and row[1].strip()}


def by_function(counts: Counter[int], starts: list[int]) -> Counter[int]:
    """An instruction belongs to the last function that starts at or before it."""
    totals: Counter[int] = Counter()
    for address, runs in counts.items():
        totals[starts[bisect.bisect_right(starts, address) - 1]] += runs
    return totals
