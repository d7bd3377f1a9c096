# SPDX-License-Identifier: MIT
"""Measures `cycspan run` beside bare Unicorn and QEMU. docs/speed.md gives the method."""

import json
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import qemu
from command import CYCSPAN
from tables import judge, print_table
from timing import cost, timed
from toolchain import ROOT, Options, build, tool

CPU = "m4f"
FIRMWARE = ROOT / "bench/firmware"
# Each workload's rounds come to about 100 million instructions.
LIBRARY_ROUNDS = {"newlib": 320, "stb": 80, "xxhash": 3000}
LOOP_ROUNDS = {"calls": 2800, "stores": 5000, "branches": 240, "floats": 1300, "interrupts": 500}
ENGINES = ["cycspan", "counting hook", "no hook", "QEMU counting", "QEMU"]
RIVALS = ["counting hook", "QEMU counting"]
WITH_FLASH = "with flash"
SPEED_RUNS = 5
START_RUNS = 31
LEAST_SPEED_RATIO = 0.75
LEAST_FLASH_SPEED_RATIO = 0.5
MOST_START_RATIO = 0.5


@dataclass(frozen=True)
class Speed:
    instructions: int
    cycles: int
    seconds: dict[str, float]


def build_workload(folder: Path, name: str, rounds: int) -> Path:
    sources = [FIRMWARE / "main.c", FIRMWARE / f"{name}.c"]
    if name == "stb":
        sources.append(ROOT / "examples/jpeg/stb.c")
    options = Options(cpu=CPU, libc="newlib" if name in LIBRARY_ROUNDS else "none",
                      cflags=[f"-DROUNDS={rounds}", "-isystem/usr/include/stb",
                              "-iquote", "/usr/include"])
    return build(folder / f"{name}-{rounds}.elf", sources, options)


def engines(elf: Path, bare_unicorn: Path) -> dict[str, Sequence[object]]:
    """The commands that run the firmware with no profile, or next to none."""
    flash = elf.with_suffix(".bin")
    tool("arm-none-eabi-objcopy", "-O", "binary", elf, flash)
    plugin = qemu.build_plugin(elf.parent)
    return {"counting hook": [bare_unicorn, "count", flash],
            "no hook": [bare_unicorn, "none", flash],
            "QEMU counting": [*qemu.command(elf, CPU), "-plugin", f"{plugin},blocks=on"],
            "QEMU": qemu.command(elf, CPU)}


def measure_speed(elf: Path, bare_unicorn: Path) -> Speed:
    profile = elf.with_suffix(".json")
    run = [CYCSPAN, "run", elf, "--console", "/dev/stdout"]
    commands: dict[str, Sequence[object]] = {
        "cycspan": [*run, "-o", profile], **engines(elf, bare_unicorn),
        WITH_FLASH: [*run, "--chip", ROOT / "bench/flash.ini", "-o", "/dev/null"]}
    if elf.name.startswith("interrupts"):  # Unicorn has no exceptions of its own
        del commands["counting hook"], commands["no hook"]
    # The engines take turns, so that a change in the machine's load falls on all of them.
    turns = [{engine: timed(command) for engine, command in commands.items()}
             for _ in range(SPEED_RUNS)]
    results = {timing.printed for turn in turns for timing in turn.values()}
    if len(results) != 1 or "" in results:
        sys.exit(f"the engines disagree on {elf.name}: {results}")
    total = json.loads(profile.read_text())["total"]
    return Speed(total["instructions"], total["cycles"],
                 {engine: min(turn[engine].cpu_seconds for turn in turns) for engine in commands})


def row(speed: Speed) -> list[str]:
    seconds = speed.seconds
    return [*(f"{speed.instructions / seconds[e] / 1e6:,.0f}" if e in seconds else "-"
              for e in ENGINES),
            *(f"{seconds[e] / seconds['cycspan']:.0%}" if e in seconds else "-" for e in RIVALS)]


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
        ["workload", *ENGINES, *(f"of {engine}" for engine in RIVALS)],
        *([name, *row(speed)] for name, speed in speeds.items()))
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


def report_memory(folder: Path) -> None:
    rows = []
    for name, rounds in LIBRARY_ROUNDS.items():
        elfs = (build_workload(folder, name, rounds // 5 * times) for times in (1, 10))
        short, long = (cost([CYCSPAN, "run", elf]).peak_mib for elf in elfs)
        rows.append([name, f"{short:.1f}", f"{long:.1f}", f"{long / short:.2f}"])
    print_table("cycspan's peak resident memory in MiB",
                ["workload", "a run", "ten times as long", "ratio"], *rows)


def main(bare_unicorn: Path, folder: Path) -> int:
    folder.mkdir(exist_ok=True)
    print(tool(bare_unicorn, "version"), end="")
    met = [report_speed(folder, bare_unicorn), report_start(folder)]
    report_memory(folder)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*(Path(word).resolve() for word in sys.argv[1:])))
