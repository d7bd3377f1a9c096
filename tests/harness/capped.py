# SPDX-License-Identifier: MIT
"""Runs the command under caps on memory and time, and makes ELF files of any shape for it."""

import re
import struct
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from command import CYCSPAN, STUCK_AFTER_SECONDS

MIB = 1 << 20
GIB = 1 << 30
UNICORN_BYTES = GIB + 64 * MIB  # of address space, which it reserves and barely touches
RAM = 0x20000000

# A vector table, then Thumb code that exits by semihosting.
PROGRAM = struct.pack("<4I4HI", RAM + 0x1000, 0x11, 0, 0, 0x2018, 0x4901, 0xBEAB, 0xE7FE, 0x20026)


def capped(*arguments: object, status: int = 0, mib: int = 256, seconds: int = 5,
           file_bytes: int = GIB, **popen: Any) -> subprocess.CompletedProcess[str]:
    """The caps are on address space and on the command's own processor time."""
    space = mib * MIB + (UNICORN_BYTES if arguments[0] in ("run", "verify") else 0)
    words = ["prlimit", f"--as={space}", f"--cpu={seconds}", f"--fsize={file_bytes}", CYCSPAN,
             *arguments]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    done = subprocess.run(list(map(str, words)), text=True, errors="replace", check=False,
                          timeout=STUCK_AFTER_SECONDS, **(streams | popen))
    assert done.returncode == status, f"{arguments} ended with {done.returncode}\n{done.stderr}"
    return done


def refusal(*arguments: object, **options: Any) -> str:
    """The one line with which the command gives up."""
    done = capped(*arguments, status=2, **options)
    assert not done.stdout and re.fullmatch(r"cycspan: .+\n", done.stderr), done.stderr
    return done.stderr


def grow(path: Path, size: int) -> Path:
    """With a hole, which takes no room on the disk."""
    with path.open("ab") as file:
        file.truncate(size)
    return path


def write_elf(path: Path, segments: Sequence[tuple[int, int, int]] = (), functions: int = 1,
              symbols: int = 0) -> Path:
    """PROGRAM, with further segments of zeros, each a load address, a run address and a size.

    The functions begin at the program's entry, two bytes apart. The symbols beyond are undefined.
    """
    code = PROGRAM.ljust(16 + 2 * functions, b"\0")
    code_at = 0x10000
    table_at = code_at + len(code) + 4 - len(code) % 4
    table = b"".join(struct.pack("<3I2BH", 1, 0x11 + 2 * i, 2, 0x12, 0, 1)
                     for i in range(functions))
    table_size = 16 * max(symbols, functions + 1)
    zeros_at = table_at + table_size
    programs = [(1, code_at, 0, 0, len(code), len(code), 5, 4),
                *((1, zeros_at, run, load, size, size, 4 if run == load else 6, 4)
                  for load, run, size in segments)]
    sections = [(0,) * 10, (0, 1, 6, 0, code_at, len(code), 0, 0, 4, 0),
                (0, 2, 0, 0, table_at, table_size, 3, 1, 4, 16), (0, 3, 0, 0, 52, 4, 0, 0, 1, 0)]
    head = struct.pack("<16s2H5I6H", b"\x7fELF\1\1\1", 2, 40, 1, 0x11, 216, 56, 0x5000200, 52, 32,
                       len(programs), 40, len(sections), 3) + b"\0f\0\0"
    head += b"".join(struct.pack("<10I", *section) for section in sections)
    head += b"".join(struct.pack("<8I", *program) for program in programs)
    path.write_bytes((head.ljust(code_at, b"\0") + code).ljust(table_at + 16, b"\0") + table)
    return grow(path, zeros_at + max((size for *_, size in segments), default=0))
