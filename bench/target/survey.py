# SPDX-License-Identifier: MIT
"""Prints what every public call and adapter costs, for each core, compiler and optimisation level.

Arguments name the parts to measure; by default all are. docs/speed.md gives the method.
"""

import itertools
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ruler import HERE, Reading, Run
from tables import print_table
from toolchain import ROOT, Options, tool

BUILDS = list(itertools.product(["m0", "m4", "m33"], ["gcc", "clang"], ["-O2", "-Os"]))
HEADINGS = [" ".join(build) for build in BUILDS]

# Parts that differ in no setting share one build of the core.
COMMON = Options(adapters=["neuralspot", "px4", "tflm"], config={"INTERRUPTS": 496})
CXX = replace(COMMON, cflags=["-fno-exceptions", "-fno-rtti"])
ARDUPILOT = replace(CXX, adapters=["ardupilot"], core_flags=["-DENABLE_PROFILE", "-fno-exceptions"])
OPENMV = ["-DOMV_PROFILER_ENABLE=1"]


@dataclass(frozen=True)
class Part:
    file: str
    options: Options = COMMON
    pmu: bool = False
    counts_calls: bool = False

    @property
    def name(self) -> str:
        return Path(self.file).stem

    def calls(self) -> list[str]:
        return re.findall(r'(?:FIRST|USUAL)\("([^"]+)"', (HERE / "survey" / self.file).read_text())

    def run(self, cpu: str, compiler: str, opt: str) -> Run:
        thumb1 = "-thumb1" if (cpu, compiler) == ("m0", "gcc") else ""
        counting = [f"@{ROOT}/core/flags/count-{compiler}{thumb1}"] if self.counts_calls else []
        options = replace(self.options, cpu=cpu, compiler=compiler, opt=opt, core=True,
                          cflags=[*self.options.cflags, *counting])
        return Run(f"survey/{self.file}", options, pmu=self.pmu, m0_timing=cpu == "m0")


PARTS = [
    Part("session.c"),
    Part("functions.c"),
    Part("events.c", Options(config={"EVENTS": 8}), pmu=True),
    Part("handlers.c"),
    Part("trace.c", Options(config={"TRACE": 256})),
    Part("counters.c"),
    Part("operators.c", pmu=True),
    Part("snapshots.c", pmu=True),
    Part("call_counts.c", counts_calls=True),
    Part("sampling.c"),
    Part("px4.c"),
    Part("neuralspot.c"),
    Part("tflm.cc", CXX),
    Part("ardupilot.cc", ARDUPILOT),
    Part("openmv.c", Options(adapters=["openmv"], cflags=OPENMV, core_flags=OPENMV)),
]


@dataclass(frozen=True)
class Result:
    calls: list[Reading]
    flash: int
    ram: int


def measure(part: Part, run: Run, folder: Path) -> Result:
    empty, *readings = run.read_all(folder)
    assert len(readings) == len(part.calls()), f"{part.file}: a stretch ran twice, or not at all"
    elf = folder / "workload.elf"
    text, data, bss = map(int, tool("arm-none-eabi-size", elf).splitlines()[1].split()[:3])
    own = sum(int(line.split()[1], 16) for line in tool("arm-none-eabi-nm", "-SC", elf).splitlines()
              if re.search(r" (_start|workload(\(\))?)$", line))
    return Result([replace(r, cycles=r.cycles - empty.cycles) for r in readings],
                  text + data - own, data + bss)


def cells(numbers: Iterable[float]) -> list[str]:
    return [f"{number:,.0f}" for number in numbers]


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        results = [(part, [measure(part, part.run(*build), Path(folder)) for build in BUILDS])
                   for part in PARTS if not names or part.name in names]
    figures: dict[str, Callable[[Reading], float]] = {
        "Cycles": lambda reading: reading.cycles,
        "Longest time with interrupts masked, in cycles": lambda reading: reading.longest_masked,
        "Bytes of stack": lambda reading: reading.stack,
    }
    for title, figure in figures.items():
        print_table(title, ["call", *HEADINGS], *[
            [f"{part.name}: {call}", *cells(figure(result.calls[line]) for result in built)]
            for part, built in results for line, call in enumerate(part.calls())])
    print_table("Bytes of flash, with every call of the part linked", ["part", *HEADINGS],
                *[[part.name, *cells(r.flash for r in built)] for part, built in results])
    print_table("Bytes of RAM, at the default sizes", ["part", *HEADINGS],
                *[[part.name, *cells(r.ram for r in built)] for part, built in results])


if __name__ == "__main__":
    main(sys.argv[1:])
