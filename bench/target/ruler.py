# SPDX-License-Identifier: MIT
"""Builds a workload in this folder, and runs it under the ruler."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from toolchain import MESON_BUILD, Options, build, tool

FOLDER = MESON_BUILD / "bench/target"
HERE = Path(__file__).resolve().parent
LINK = ["-nostartfiles", "-Wl,-Ttext=0x100,-Tdata=0x20000000,--build-id=none"]


@dataclass(frozen=True)
class Reading:
    instructions: float
    cycles: float
    longest_masked: int
    stack: int


@dataclass(frozen=True)
class Run:
    """`line` picks one of the stretches that the workload brackets."""

    workload: str
    options: Options = field(default_factory=Options)
    line: int = 0
    pmu: bool = False
    m0_timing: bool = False

    def elf(self, folder: Path) -> Path:
        options = replace(self.options, board=False, ldflags=[*LINK, *self.options.ldflags])
        return build(folder / "workload.elf", [HERE / self.workload], options)

    def read_all(self, folder: Path) -> Sequence[Reading]:
        printed = tool(FOLDER / "ruler", self.elf(folder), *["pmu"] * self.pmu,
                       *["m0"] * self.m0_timing)
        return [Reading(float(instructions), float(cycles), int(masked), int(stack))
                for instructions, cycles, masked, stack in map(str.split, printed.splitlines())]

    def read(self, folder: Path) -> Reading:
        key = repr(replace(self, line=0))
        if key not in _readings:
            _readings[key] = self.read_all(folder)
        return _readings[key][self.line]


_readings: dict[str, Sequence[Reading]] = {}
