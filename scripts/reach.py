# SPDX-License-Identifier: MIT
"""Counts the branches and lines that the tests reach. Start it with scripts/coverage."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from toolchain import CACHE, ROOT, clang_driver, tool

BUILD = ROOT / "build-coverage"
COUNTS = BUILD / "counts"
BRANCH_TARGETS = {"core": 95, "hal_sim": 95}
HOST_LINE_TARGET = 85
NOT_OF_THE_COMMAND = ["--ignore=tests/cli/test_sweep.py", "--ignore=tests/cli/test_install.py"]

# One way out of one condition: its file, line, column, last column and outcome.
Branch = tuple[str, int, int, int, bool]


def export(programs: Iterable[Path], raw: Iterable[Path], *options: object) -> Any:
    merged = COUNTS / "merged.profdata"
    tool("llvm-profdata", "merge", "--failure-mode=all", "-o", merged, *raw)
    first, *others = programs
    words = ["llvm-cov", "export", f"-instr-profile={merged}", first,
             *(f"-object={other}" for other in others), *options]
    done = subprocess.run(list(map(str, words)), capture_output=True, check=True)
    return json.loads(done.stdout)["data"][0]


def branches_in(exported: Any) -> Counter[Branch]:
    """By place in the source, so that configurations, and copies of an inline function, add up."""
    taken: Counter[Branch] = Counter()
    for function in exported["functions"]:
        names = [os.path.relpath(BUILD / name, ROOT) for name in function["filenames"]]
        for line, column, _, last, true, false, file, *_ in function["branches"]:
            taken[names[file], line, column, last, True] += true
            taken[names[file], line, column, last, False] += false
    return taken


def environment(name: str) -> dict[str, str]:
    return {**os.environ, "LLVM_PROFILE_FILE": f"{COUNTS}/{name}/%4m.profraw"}


def run_unit_suites() -> tuple[list[Path], Counter[Branch]]:
    tests = json.loads(tool("meson", "introspect", "--tests", BUILD))
    programs = [Path(test["cmd"][0]) for test in tests if "cycspan:unit" in test["suite"]]
    tool("ninja", "-C", BUILD, *(program.relative_to(BUILD) for program in programs))
    taken: Counter[Branch] = Counter()
    for program in programs:
        if subprocess.run(program, env=environment(program.name), capture_output=True).returncode:
            sys.exit(f"coverage: {program} fails")
        taken.update(branches_in(export([program], (COUNTS / program.name).iterdir())))
    return programs, taken


def branches_for_cortex_m() -> set[Branch]:
    """Those that Clang finds in the core's sources when it compiles them for an M0 or an M33."""
    found: set[Branch] = set()
    for cpu in ("m0", "m33"):
        folder = COUNTS / cpu
        folder.mkdir()
        subprocess.run([*clang_driver(cpu, "none", False), "-fprofile-instr-generate",
                        "-fcoverage-mapping", f"-I{ROOT}/core/include", "-c",
                        *map(str, ROOT.glob("core/src/*.c"))], cwd=folder, check=True)
        tool("ld.lld", "--unresolved-symbols=ignore-all", "-e0", "-o", folder / "core",
             *folder.glob("*.o"))
        (folder / "none.proftext").touch()
        found |= set(branches_in(export([folder / "core"], [folder / "none.proftext"])))
    return found


def meets(what: str, reached: int, total: int, target: int) -> bool:
    print(f"{what}: {reached:,} of {total:,}, {reached / total:.1%}; the target is {target}%")
    return 100 * reached >= target * total


def report_branches(taken: Counter[Branch], lists_missed: bool) -> bool:
    passes = True
    for folder, target in BRANCH_TARGETS.items():
        own = [branch for branch in taken if branch[0].startswith(f"{folder}/")]
        missed = sorted(branch for branch in own if not taken[branch])
        for file, line, column, last, outcome in missed if lists_missed else []:
            text = (ROOT / file).read_text().splitlines()[line - 1]
            print(f"{file}:{line}: never {outcome}: {text[column - 1:max(last - 1, column + 20)]}")
        passes &= meets(f"Branches of {folder}/", len(own) - len(missed), len(own), target)
    print("Branches of core/src compiled only for Cortex-M, and not measured:",
          len(branches_for_cortex_m() - set(taken)))
    return passes


def report_host(suites: list[Path], files: list[Path], lists_missed: bool) -> bool:
    command = BUILD / "host/cycspan"
    tool("ninja", "-C", BUILD, "host/cycspan", "tests/cli/halts")
    settings = {"CYCSPAN": str(command), "CYCSPAN_MESON_BUILD": str(BUILD),
                "CYCSPAN_CACHE": str(CACHE)}
    # Its status is ignored: a test that caps the size of files also sees the counts fail to save.
    subprocess.run(["pytest-3", "-q", "--tb=line", *NOT_OF_THE_COMMAND, *files], cwd=ROOT,
                   env=environment("command") | settings)
    return report_lines([command, *suites], lists_missed)


def report_lines(programs: list[Path], lists_missed: bool) -> bool:
    reached = total = 0
    for file in export(programs, COUNTS.glob("*/*.profraw"), "-summary-only")["files"]:
        name, lines = os.path.relpath(BUILD / file["filename"], ROOT), file["summary"]["lines"]
        if name.startswith("host/"):
            reached, total = reached + lines["covered"], total + lines["count"]
            if lists_missed and 100 * lines["covered"] < HOST_LINE_TARGET * lines["count"]:
                print(f"{name}: {lines['covered']} of {lines['count']} lines")
    return meets("Lines of host/", reached, total, HOST_LINE_TARGET)


def main() -> int:
    parser = argparse.ArgumentParser("scripts/coverage", description=__doc__)
    parser.add_argument("--unit", action="store_true", help="leave out host/, which takes minutes")
    parser.add_argument("--missed", action="store_true", help="list what was not reached")
    parser.add_argument("files", nargs="*", type=lambda name: Path(name).resolve(),
                        help="tests of the command to run for host/ (default: all)")
    options = parser.parse_args()
    shutil.rmtree(COUNTS, ignore_errors=True)
    COUNTS.mkdir()
    suites, taken = run_unit_suites()
    passes = report_branches(taken, options.missed)
    sys.stdout.flush()
    if not options.unit:
        passes &= report_host(suites, options.files, options.missed)
    return 0 if passes else 1


if __name__ == "__main__":
    sys.exit(main())
