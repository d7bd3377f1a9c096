# SPDX-License-Identifier: MIT
"""Holds a random program's own counts against the core's, the machine's and QEMU's."""

import argparse
import dataclasses
import functools
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import qemu
from command import Cycspan
from profiled import BUILDS, LTO
from programs import Program, generate
from toolchain import BuildError, Options, Source, build, tool

CLANG_LTO = {"compiler": "clang", "cflags": ["-flto"], "core_flags": ["-flto"]}
# The first eight are those of other tests, so their cores are compiled already.
CONFIGURATIONS: dict[str, dict[str, Any]] = {
    **{name: chosen for name, chosen in BUILDS.items() if chosen["cpu"] != "m55"},
    "m3-clang-lto": {"cpu": "m3", **CLANG_LTO},
    "m0-O0": {"cpu": "m0", "opt": "-O0"},
    "m0-lto-Os": {"cpu": "m0", "opt": "-Os", **LTO},
    "m4-clang": {"cpu": "m4", "compiler": "clang"},
    "m4-Os": {"cpu": "m4", "opt": "-Os"},
    "m0-clang-Os": {"cpu": "m0", "compiler": "clang", "opt": "-Os"},
}
Counts = dict[str, int]
cycspan = Cycspan()


@functools.cache
def clang_plugin() -> list[str]:
    plugin = Path(tool("clang", "-print-resource-dir").strip()).parents[1] / "LLVMgold.so"
    return ["-fno-use-linker-plugin", f"-Wl,-plugin,{plugin}"]


def build_program(elf: Path, program: Program, configuration: str) -> Path:
    chosen = CONFIGURATIONS[configuration]
    if configuration.endswith("clang-lto"):
        chosen = {**chosen, "ldflags": clang_plugin()}
    options = Options(instrument=True, libc="newlib", memory=qemu.memory(chosen["cpu"]), **chosen)
    return build(elf, [Source(program.text, f"main{program.suffix}")], options)


def own_counts(console: str) -> Counts:
    printed = re.search(r"(?m)^own(.*)$", console)
    return {f"f{index}": int(word, 16) for index, word in enumerate(printed[1].split())
            } if printed else {}


def column(profile: Any, name: str) -> Counter[str]:
    """A compiler's copy of a function, such as f3.lto_priv.0, counts as that function."""
    totals: Counter[str] = Counter()
    for row in profile["functions"]:
        totals[row["name"].split(".")[0].split("(")[0]] += row.get(name, 0)
    return totals


def differences(what: str, indexes: list[int], found: Mapping[str, int],
                true: Mapping[str, int]) -> Iterator[str]:
    for name in (f"f{index}" for index in indexes):
        if found.get(name, 0) != true.get(name, 0):
            yield f"{what} of {name}: {found.get(name, 0)}, not {true.get(name, 0)}"


def disagreements(elf: Path, program: Program, cpu: str, plugin: Path,
                  totals: Counter[str]) -> Iterator[str]:
    core, log = ["--cpu", cpu.removesuffix("f")], elf.with_suffix(".log")
    verdict = cycspan("verify", elf, *core, "--console", log, status=None)
    if verdict.returncode:
        yield f"verify: {' '.join((verdict.stdout + verdict.stderr).split())[:400]}"
    own = own_counts(log.read_text())
    if not own:
        yield "the program did not print its counts"
    if not any(own.values()):
        return
    profile = cycspan.report(log, "--elf", elf)
    yield from differences("the core's calls", program.hooked, column(profile, "calls"), own)
    machine = cycspan.run(elf, *core)
    yield from differences("the machine's calls", program.whole, column(machine, "calls"), own)

    done, runs = qemu.count(elf, cpu, plugin, "-icount", "shift=6,sleep=off")
    if done.returncode or own_counts(done.stdout) != own:
        yield f"in QEMU, the status is {done.returncode} and the counts {own_counts(done.stdout)}"
        return
    yield from differences("the core's calls in QEMU", program.hooked,
                           column(cycspan.report("-", "--elf", elf, input=done.stdout), "calls"),
                           own)
    names = qemu.functions_by_address(elf)
    entries = {name: runs[address] for address, name in names.items()}
    yield from differences("QEMU's entries", program.whole, entries, own)
    executed = {names[at]: count for at, count in qemu.by_function(runs, sorted(names)).items()}
    yield from differences("the machine's instructions", program.whole,
                           column(machine, "self_instructions"), executed)
    made = column(machine, "calls")
    totals.update({"calls": sum(own.values()), "longjmps": made["longjmp"],
                   "throws": made["__cxa_throw"], "too deep": "stack_too_deep" in profile["losses"],
                   "interrupts": made["IRQ0_Handler"] + made["SysTick_Handler"]})


def examine(folder: Path, program: Program, configuration: str, plugin: Path,
            totals: Counter[str]) -> list[str]:
    elf = build_program(folder / "program.elf", program, configuration)
    return list(disagreements(elf, program, CONFIGURATIONS[configuration]["cpu"], plugin, totals))


def reduce(folder: Path, program: Program, configuration: str, plugin: Path) -> Program:
    """Takes out each statement that the disagreement can do without."""
    lines = program.text.split("\n")
    for at in reversed([at for at, line in enumerate(lines) if line.startswith("  ")]):
        fewer = lines[:at] + lines[at + 1:]
        smaller = dataclasses.replace(program, text="\n".join(fewer))
        if examine(folder, smaller, configuration, plugin, Counter()):
            program, lines = smaller, fewer
    return program


def configuration_of(seed: int) -> str:
    return list(CONFIGURATIONS)[seed % len(CONFIGURATIONS)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/random-programs", description=__doc__)
    parser.add_argument("first", type=int, nargs="?", default=0, help="seed")
    parser.add_argument("count", type=int, nargs="?", default=1000)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=Path, help="a folder for the programs that disagree")
    parser.add_argument("--reduce", action="store_true", help="shorten those that are kept")
    given = parser.parse_args()
    if given.keep:
        given.keep.mkdir(parents=True, exist_ok=True)

    def run(seed: int) -> Counter[str]:
        program, configuration, totals = generate(seed), configuration_of(seed), Counter[str]()
        with tempfile.TemporaryDirectory() as folder:
            try:
                found = examine(Path(folder), program, configuration, plugin, totals)
            except (BuildError, AssertionError) as error:
                found = [str(error)[-600:]]
            if found:
                print(f"seed {seed}, {configuration}:", *found[:4], sep="\n  ", flush=True)
            if found and given.keep:
                if given.reduce:
                    program = reduce(Path(folder), program, configuration, plugin)
                (given.keep / f"{seed}{program.suffix}").write_text(program.text)
                build_program(given.keep / f"{seed}.elf", program, configuration)
        return totals + Counter({"programs": 1, "that disagree": bool(found)})

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(given.jobs) as pool:
        plugin = qemu.build_plugin(Path(scratch))
        seeds = range(given.first, given.first + given.count)
        totals = sum(pool.map(run, seeds), Counter[str]())
    print(", ".join(f"{count:,} {what}" for what, count in sorted(totals.items())))
    return int(totals["that disagree"] > 0)


if __name__ == "__main__":
    sys.exit(main())
