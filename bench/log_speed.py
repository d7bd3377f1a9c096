# SPDX-License-Identifier: MIT
"""Measures `cycspan report` on logs of a gigabyte. docs/speed.md gives the method."""

import random
import subprocess
import sys
from pathlib import Path

from command import CYCSPAN
from tables import judge, print_table
from timing import cost
from toolchain import ROOT, Options, build

LEAST_MB_A_SECOND = 200
MOST_GROWTH_MIB = 1
SIZES = (10**7, 10**9)


def real_dump(folder: Path) -> bytes:
    sources = sorted((ROOT / "examples/jpeg").glob("*.c"))
    options = Options(cpu="m4f", libc="newlib", instrument=True,
                      cflags=["-isystem/usr/include/stb"])
    elf = build(folder / "jpeg.elf", sources, options)
    log = subprocess.run([CYCSPAN, "run", elf], capture_output=True, check=True).stderr
    return b"".join(line for line in log.splitlines(keepends=True) if line.startswith(b"@cysp"))


def fillings(dump: bytes) -> dict[str, bytes]:
    rng = random.Random(1)
    prefix = b"[12:00:01.500] \x1b[32m<inf> app:\x1b[0m "
    return {
        "dumps": dump * 200,
        "dumps, with time stamps and colours":
            b"".join(prefix + line + b"\r\n" for line in dump.splitlines()) * 200,
        "other text": b"".join(prefix + b"motor %d rpm, status 0x%08x - ok\r\n" % (
            rng.randrange(9000), rng.getrandbits(32)) for _ in range(15000)),
        "short lines": b"".join(b"%d\r\n" % rng.randrange(9000) for _ in range(200000)),
        "binary noise": rng.randbytes(10**6),
    }


def measure(folder: Path, filling: bytes, dump: bytes, size: int) -> tuple[float, float]:
    """MB a second of CPU time, and peak MiB. The one dump that is sure to be there comes last."""
    repeats = size // len(filling) + 1
    seconds, peak_mib = cost([CYCSPAN, "report", "-", "-o", folder / "profile.json"],
                             fed=[filling] * repeats + [dump])
    return repeats * len(filling) / 1e6 / seconds, peak_mib


def main(folder: Path) -> int:
    folder.mkdir(exist_ok=True)
    dump = real_dump(folder)
    results = {name: [measure(folder, filling, dump, size) for size in SIZES]
               for name, filling in fillings(dump).items()}
    print_table("Reading a log through a pipe", ["log", "MB/s", "MiB for 10 MB", "MiB for 1 GB"],
                *([name, f"{long[0]:,.0f}", f"{short[1]:.1f}", f"{long[1]:.1f}"]
                  for name, (short, long) in results.items()))
    is_met = all(long[0] >= LEAST_MB_A_SECOND and long[1] - short[1] <= MOST_GROWTH_MIB
                 for short, long in results.values())
    return 0 if judge(is_met, f"{LEAST_MB_A_SECOND} MB/s in constant memory") else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
