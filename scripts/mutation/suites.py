# SPDX-License-Identifier: MIT
"""Rebuilds and runs the unit suites and fuzzers around one changed file, with little work."""

import functools
import json
import re
import resource
import shlex
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolchain import ROOT, BuildError, gcc_driver, tool

BUILD = ROOT / "build"
SCRATCH = BUILD / "mutant"
Command = tuple[str, ...]

# Between them they compile all of the core that is not for a host.
CORTEX_M_BUILDS = [("m0", "-DCYSP_CFG_PROTECTED_RAM=1"), ("m4f", "-DCYSP_CFG_ENABLE=1"),
                   ("m33", "-DCYSP_CFG_TRACE=64"), ("m55", "-DCYSP_CFG_EVENTS=8")]


def inside_build(*words: object) -> str:
    return tool("env", "-C", BUILD, *words)


def passes(command: Sequence[object], cpu_seconds: float) -> bool:
    """The limit is on each process's own time, so a busy machine catches no mutant."""
    words = ["prlimit", f"--cpu={int(cpu_seconds)}", "--core=0", *map(str, command)]
    return not subprocess.run(words, cwd=BUILD, stdin=subprocess.DEVNULL,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Unit:
    """One source file in one configuration."""

    command: Command
    inputs: frozenset[str]

    def compile(self, flags: str) -> bytes:
        made = SCRATCH / "unit.o"
        inside_build(*self.command, *flags.split(), "-g0", "-w", "-o", made)
        return made.read_bytes()


def inputs_in(rule: str) -> frozenset[str]:
    paths = ((BUILD / name).resolve() for name in re.findall(r"\S*core/\S+", rule))
    return frozenset(str(path.relative_to(ROOT)) for path in paths if path.is_file())


def units_of(*programs: str) -> dict[str, Unit]:
    """By object file. The command's readers keep their own view of the formats."""
    rules = inside_build("ninja", "-t", "deps").split("\n\n")
    inputs = {rule.split(":")[0]: rule for rule in rules}
    units = {}
    for command in inside_build("ninja", "-t", "commands", *programs).splitlines():
        if made := re.search(r" -o ((?:tests/unit/|fuzz/(?!host_))\S+\.o)( |$)", command):
            words = shlex.split(re.sub(r"^\S*ccache | -MD| -(MQ|MF|o) \S+", "", command))
            units[made[1]] = Unit(tuple(words), inputs_in(inputs[made[1]]))
    return units


@functools.cache
def cortex_m_units() -> list[Unit]:
    sources = [*sorted(ROOT.glob("core/src/*.[cS]")), ROOT / "tests/firmware/saved.c"]
    commands = [(*gcc_driver(cpu, "none", False), setting, f"-I{ROOT}/core/include",
                 f"-I{ROOT}/examples/board", "-c", str(source))
                for cpu, setting in CORTEX_M_BUILDS for source in sources]
    return [Unit(command, inputs_in(tool(*command, "-MM"))) for command in commands]


@functools.cache
def registered_tests() -> list[Any]:
    return list(json.loads(tool("meson", "introspect", "--tests", BUILD)))


class Program:
    """A program that has been built, to be linked again with other objects."""

    def __init__(self, program: str, units: dict[str, Unit]):
        self.path = SCRATCH / Path(program).name
        link = shlex.split(inside_build("ninja", "-t", "commands", "-s", program))
        link[link.index(program)] = str(self.path)
        self.link = [*link, "-fuse-ld=lld", "-Wl,-S,--threads=1"]
        trace = inside_build(*self.link, "-Wl,--trace").split()
        used = {re.sub(r"[^/]*\((.*)\)", r"\1", name) for name in trace}
        self.units = {name: unit for name, unit in units.items() if name in used}

    def link_with(self, objects: dict[str, bytes]) -> None:
        """Objects that come first take the place of a library's members."""
        paths = [SCRATCH / f"{index}.o" for index in range(len(objects))]
        for path, content in zip(paths, objects.values()):
            path.write_bytes(content)
        inside_build(self.link[0], *paths, *(word for word in self.link[1:] if word not in objects))


class Suite(Program):
    def __init__(self, program: str, units: dict[str, Unit]):
        super().__init__(program, units)
        self.catches: Counter[str] = Counter()  # by the mutant's file
        before = children_seconds()
        if not passes([self.path], 600):
            raise BuildError([program], "fails with no mutant")
        self.seconds = children_seconds() - before

    def passes_with(self, objects: dict[str, bytes]) -> bool:
        self.link_with(objects)
        return passes(["env", "CMOCKA_TEST_ABORT=1", "prlimit", f"--as={2 << 30}", self.path],
                      1.5 + 12 * self.seconds)


class Fuzzer(Program):
    """The short seeded round that scripts/test runs."""

    def __init__(self, name: str):
        program = f"fuzz/{name}"
        inside_build("ninja", program)
        super().__init__(program, units_of(program))
        script, _, *options = next(t["cmd"] for t in registered_tests() if t["name"] == name)
        self.round = [script, self.path, *options]

    def passes_with(self, objects: dict[str, bytes]) -> bool:
        self.link_with(objects)
        return passes(["env", "ASAN_OPTIONS=symbolize=0", *self.round], 30)


def unit_suites() -> list[Suite]:
    """The quickest first."""
    SCRATCH.mkdir(exist_ok=True)
    programs = [str(Path(test["cmd"][0]).relative_to(BUILD))
                for test in registered_tests() if "cycspan:unit" in test["suite"]]
    inside_build("ninja", *programs)
    units = units_of(*programs)
    return sorted((Suite(name, units) for name in programs), key=lambda suite: suite.seconds)
