# SPDX-License-Identifier: MIT
"""Times every format and view on large saved profiles. docs/speed.md gives the method."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import big_profile
from command import CYCSPAN
from tables import judge, print_table
from timing import MOST_GROWTH, cost

FUNCTIONS = 10_000
TURNS = (3, 1)
MOST_SECONDS = 1
VIEWS = ["--sort total --filter file:module1*", "--tree", "--group file", "--group library",
         "--group context", "--inlined", "--callers module0_step0", "--annotate module0_step0",
         "--annotate clamp0"]
DIFFS = ["diff table", "diff markdown", "diff junit", "diff json"]


class Result(NamedTuple):
    seconds: float
    peak_mib: float
    file_mb: float


def formats() -> list[str]:
    """The command lists them when it is given one that it does not know."""
    said = subprocess.run([CYCSPAN, "report", "-", "--format", "?" * 20], capture_output=True,
                          text=True, check=False).stderr
    return re.findall(r"\w+", said.split("choose from")[1])


def measure(saved: Path, name: str, turns: int) -> Result:
    options = name.split() if name in VIEWS else ["--format", name.split()[-1]]
    command = ["diff", str(saved.with_suffix(".old"))] if name in DIFFS else ["report"]
    written = saved.with_name("written")
    spent = cost([CYCSPAN, *command, saved, *options, "--top", "all", "-o", written], turns)
    return Result(*spent, written.stat().st_size / 1e6)


def main(folder: Path) -> int:
    folder.mkdir(exist_ok=True)
    profiles = [big_profile.write(folder / f"{count}.json", count)
                for count in (FUNCTIONS, 10 * FUNCTIONS)]
    for count, saved in zip((FUNCTIONS, 10 * FUNCTIONS), profiles):
        big_profile.write(saved.with_suffix(".old"), count, 2)
    results = {name: [measure(saved, name, turns) for saved, turns in zip(profiles, TURNS)]
               for name in formats() + VIEWS + DIFFS}
    shutil.rmtree(folder)
    print_table(
        f"Reading and writing a profile of {FUNCTIONS:,} functions, and one ten times the size",
        ["format", "seconds", "at 10x", "ratio", "peak MiB", "at 10x", "file MB"],
        *([name, f"{one.seconds:.2f}", f"{ten.seconds:.1f}", f"{ten.seconds / one.seconds:.1f}",
           f"{one.peak_mib:.0f}", f"{ten.peak_mib:.0f}", f"{one.file_mb:.1f}"]
          for name, (one, ten) in results.items()))
    is_met = all(one.seconds < MOST_SECONDS and ten.seconds <= MOST_GROWTH * one.seconds
                 for one, ten in results.values())
    target = f"under {MOST_SECONDS} s, and at most {MOST_GROWTH} times that at ten times the size"
    return 0 if judge(is_met, target) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
