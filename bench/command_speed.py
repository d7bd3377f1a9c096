# SPDX-License-Identifier: MIT
"""Times each command on firmware of growing size. docs/speed.md gives the method."""

import sys
from collections.abc import Sequence
from pathlib import Path

import big_firmware
from command import CYCSPAN
from host_speed import engines
from tables import judge, print_table
from timing import MOST_GROWTH, Cost, cost
from toolchain import tool

SIZES = (10, 5_000, 50_000)
TURNS = 2


def commands(folder: Path, functions: int, bare_unicorn: Path) -> dict[str, Sequence[object]]:
    """In an order in which each finds what an earlier one saved."""
    c, cxx, hooked, stripped = (folder / f"{kind}{functions}.elf"
                                for kind in ("c", "cxx", "hooked", "stripped"))
    big_firmware.make(c, functions)
    big_firmware.make(cxx, functions, is_cxx=True)
    big_firmware.make(hooked, functions, instrument=True)
    tool("arm-none-eabi-objcopy", "--strip-debug", c, stripped)
    saved, saved_cxx, log, page = (folder / n for n in ("c.json", "cxx.json", "log", "a.html"))
    others = engines(c, bare_unicorn)
    return {
        "bare Unicorn, counting": others["counting hook"],
        "QEMU, counting": others["QEMU counting"],
        **{name: [CYCSPAN, *words] for name, words in {
            "run": ["run", c],
            "run, C++": ["run", cxx],
            "run to JSON": ["run", c, "-o", saved],
            "run to JSON, no DWARF": ["run", stripped, "-o", folder / "stripped.json"],
            "run to JSON, C++": ["run", cxx, "-o", saved_cxx],
            "run to HTML": ["run", c, "-o", page],
            "run --annotate": ["run", c, "--annotate", "module0_step0"],
            "run --inlined": ["run", c, "--inlined"],
            "run --iteration": ["run", c, "--iteration", "enter0"],
            "run, instrumented": ["run", hooked, "--console", log],
            "verify": ["verify", hooked, "--console", "/dev/null"],
            "check": ["check", hooked],
            "report, a log": ["report", log, "--elf", hooked],
            "report, a log to JSON": ["report", log, "--elf", hooked, "-o", folder / "log.json"],
            "report, a profile": ["report", saved],
            "diff, alike": ["diff", saved, saved, "--fail-over", "3%"],
            "diff, no name alike": ["diff", saved, saved_cxx],
        }.items()},
    }


def growth(costs: Sequence[Cost]) -> float:
    return costs[-1].seconds / costs[-2].seconds


def main(bare_unicorn: Path, folder: Path) -> int:
    folder.mkdir(exist_ok=True)
    results: dict[str, list[Cost]] = {}
    for functions in SIZES:
        for name, command in commands(folder, functions, bare_unicorn).items():
            results.setdefault(name, []).append(cost(command, TURNS))
    print(tool(bare_unicorn, "version"), end="")
    sizes = [f"{functions:,}" for functions in SIZES]
    print_table("Milliseconds of CPU time, then peak MiB, by the number of functions",
                ["command", *sizes, "growth", *sizes],
                *([name, *(f"{c.seconds * 1e3:,.0f}" for c in costs), f"{growth(costs):.1f}",
                   *(f"{c.peak_mib:,.0f}" for c in costs)] for name, costs in results.items()))
    worst = max(growth(costs) for name, costs in results.items() if "counting" not in name)
    target = f"at most {MOST_GROWTH} times the time for ten times the functions: {worst:.1f}"
    return 0 if judge(worst <= MOST_GROWTH, target) else 1


if __name__ == "__main__":
    sys.exit(main(*(Path(word).resolve() for word in sys.argv[1:])))
