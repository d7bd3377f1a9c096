# SPDX-License-Identifier: MIT
"""What a command takes in time and memory."""

import resource
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

MOST_GROWTH = 13  # for ten times the size: sorting and cache misses add a little


@dataclass(frozen=True)
class Timing:
    cpu_seconds: float
    wall_seconds: float
    printed: str


class Cost(NamedTuple):
    seconds: float
    peak_mib: float


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: Sequence[object]) -> Timing:
    cpu, wall = cpu_seconds_of_children(), time.perf_counter()
    done = subprocess.run([str(word) for word in command], stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, check=True)
    return Timing(cpu_seconds_of_children() - cpu, time.perf_counter() - wall, done.stdout)


def cost(command: Sequence[object], turns: int = 1, fed: Sequence[bytes] = ()) -> Cost:
    """CPU time and peak resident memory, in the quickest turn. `fed` goes to it through a pipe."""
    def once(figure: Path) -> Cost:
        # A child's own peak starts at this interpreter's size, so a small program stands between.
        words = [str(word) for word in ("time", "-f", "%M", "-o", figure, *command)]
        before = cpu_seconds_of_children()
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as process:
            assert process.stdin
            process.stdin.writelines(fed)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, words)
        return Cost(cpu_seconds_of_children() - before, int(figure.read_text()) / 1024)

    with tempfile.NamedTemporaryFile() as file:
        return min(once(Path(file.name)) for _ in range(turns))
