# SPDX-License-Identifier: MIT
"""Measures `cycspan run` beside bare Unicorn and QEMU. docs/speed.md gives the method."""

import json
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import qemu
from command import CYCSPAN
from tables import judge, print_table
from toolchain import ROOT, Options, build, tool

CPU = "m4f"
FIRMWARE = ROOT / "bench/firmware"
# Each workload's rounds come to about 100 million instructions.
LIBRARY_ROUNDS = {"newlib": 320, "stb": 80, "xxhash": 3000}
LOOP_ROUNDS = {"calls": 2800, "stores": 5000, "branches": 240}
ENGINES = ["cycspan", "counting hook", "no hook", "QEMU"]
WITH_FLASH = "with flash"
SPEED_RUNS = 5
START_RUNS = 31
LEAST_SPEED_RATIO = 0.75
LEAST_FLASH_SPEED_RATIO = 0.5
MOST_START_RATIO = 0.5


@dataclass(frozen=True)
class Timing:
    cpu_seconds: float
    wall_seconds: float
    printed: str


@dataclass(frozen=True)
class Speed:
    instructions: int
    cycles: int
    seconds: dict[str, float]


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: Sequence[object]) -> Timing:
    cpu, wall = cpu_seconds_of_children(), time.perf_counter()
    done = subprocess.run([str(word) for word in command], stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, check=True)
    return Timing(cpu_seconds_of_children() - cpu, time.perf_counter() - wall, done.stdout)


def build_workload(folder: Path, name: str, rounds: int) -> Path:
    sources = [FIRMWARE / "main.c", FIRMWARE / f"{name}.c"]
    if name == "stb":
        sources.append(ROOT / "examples/jpeg/stb.c")
    options = Options(cpu=CPU, libc="newlib" if name in LIBRARY_ROUNDS else "none",
                      cflags=[f"-DROUNDS={rounds}", "-isystem/usr/include/stb",
                              "-iquote", "/usr/include"])
    return build(folder / f"{name}-{rounds}.elf", sources, options)


def measure_speed(elf: Path, bare_unicorn: Path) -> Speed:
    flash, profile = elf.with_suffix(".bin"), elf.with_suffix(".json")
    tool("arm-none-eabi-objcopy", "-O", "binary", elf, flash)
    commands: list[Sequence[object]] = [
        [CYCSPAN, "run", elf, "-o", profile, "--console", "/dev/stdout"],
        [bare_unicorn, "count", flash],
        [bare_unicorn, "none", flash],
        qemu.command(elf, CPU),
        [CYCSPAN, "run", elf, "--chip", ROOT / "bench/flash.ini", "-o", elf.with_suffix(".txt"),
         "--console", "/dev/stdout"],
    ]
    # The engines take turns, so that a change in the machine's load falls on all of them.
    turns = [[timed(command) for command in commands] for _ in range(SPEED_RUNS)]
    results = {timing.printed for turn in turns for timing in turn}
    if len(results) != 1 or "" in results:
        sys.exit(f"the engines disagree on {elf.name}: {results}")
    total = json.loads(profile.read_text())["total"]
    return Speed(total["instructions"], total["cycles"],
                 {engine: min(turn[i].cpu_seconds for turn in turns)
                  for i, engine in enumerate([*ENGINES, WITH_FLASH])})


def combined(speeds: Sequence[Speed]) -> Speed:
    return Speed(sum(speed.instructions for speed in speeds), sum(speed.cycles for speed in speeds),
                 {engine: sum(speed.seconds[engine] for speed in speeds)
                  for engine in speeds[0].seconds})


def report_speed(folder: Path, bare_unicorn: Path) -> bool:
    def measure(rounds: dict[str, int]) -> dict[str, Speed]:
        return {name: measure_speed(build_workload(folder, name, count), bare_unicorn)
                for name, count in rounds.items()}

    speeds = measure(LIBRARY_ROUNDS)
    library = speeds["library code"] = combined(list(speeds.values()))
    speeds |= measure(LOOP_ROUNDS)
    print_table(
        "Millions of instructions a second of CPU time, then cycspan's speed as a share of others'",
        ["workload", *ENGINES, *(f"of {engine}" for engine in ENGINES[1:])],
        *([name, *(f"{speed.instructions / speed.seconds[e] / 1e6:,.0f}" for e in ENGINES),
           *(f"{speed.seconds[e] / speed.seconds['cycspan']:.0%}" for e in ENGINES[1:])]
          for name, speed in speeds.items()))
    seconds = library.seconds["cycspan"]
    print(f"\nLibrary code: {library.cycles / seconds / 1e6:.0f} million modelled cycles a second")
    met = []
    for engine, least in ("cycspan", LEAST_SPEED_RATIO), (WITH_FLASH, LEAST_FLASH_SPEED_RATIO):
        ratio = library.seconds["counting hook"] / library.seconds[engine]
        met.append(judge(ratio >= least, f"{engine}, at least {least:.0%} of the counting hook's "
                                         f"speed on library code: {ratio:.0%}"))
    return all(met)


def report_start(folder: Path) -> bool:
    elf = build_workload(folder, "trivial", 1)
    turns = [(timed([CYCSPAN, "run", elf]).wall_seconds, timed(qemu.command(elf, CPU)).wall_seconds)
             for _ in range(START_RUNS)]
    ours, theirs = (statistics.median(turn[i] for turn in turns) for i in (0, 1))
    print_table("Milliseconds from start to finish", ["firmware", "cycspan", "QEMU", "ratio"],
                ["trivial", f"{ours * 1e3:.1f}", f"{theirs * 1e3:.1f}", f"{ours / theirs:.2f}"])
    return judge(ours / theirs <= MOST_START_RATIO, f"at most {MOST_START_RATIO} of QEMU's time")


def peak_mebibytes(folder: Path, name: str, rounds: int) -> float:
    # A child's own peak starts at this interpreter's size, so a small program stands between.
    figure = folder / "peak.txt"
    tool("time", "-f", "%M", "-o", figure, CYCSPAN, "run", build_workload(folder, name, rounds))
    return int(figure.read_text()) / 1024


def report_memory(folder: Path) -> None:
    rows = []
    for name, rounds in LIBRARY_ROUNDS.items():
        short, long = (peak_mebibytes(folder, name, rounds // 5 * times) for times in (1, 10))
        rows.append([name, f"{short:.1f}", f"{long:.1f}", f"{long / short:.2f}"])
    print_table("cycspan's peak resident memory in MiB",
                ["workload", "a run", "ten times as long", "ratio"], *rows)


def main(bare_unicorn: Path, folder: Path) -> int:
    folder.mkdir(exist_ok=True)
    met = [report_speed(folder, bare_unicorn), report_start(folder)]
    report_memory(folder)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*(Path(word).resolve() for word in sys.argv[1:])))
