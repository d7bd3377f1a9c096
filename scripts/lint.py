# SPDX-License-Identifier: MIT
"""Runs each linter on the files that it understands, side by side. Start it with scripts/lint."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from toolchain import BOARD, CXX_SUFFIXES, ROOT, BuildError, clang_driver, gcc_driver, tool

Command = list[str]

SOURCE_SUFFIXES = {".c", *CXX_SUFFIXES}
FIRMWARE_FOLDERS = ["fuzz/firmware", "core", "examples", "tests/firmware", "tests/consumers",
                    "bench/firmware", "bench/target"]
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Wundef", "-Wformat=2", "-Wvla"]
# The analyser's default budget is ten times this, and would take most of CI's time.
ANALYSER_BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=20000"]


def under(path: Path, *folders: str) -> bool:
    return any(path.is_relative_to(ROOT / folder) for folder in folders)


def host_builds() -> dict[Path, Command]:
    """Meson's flags for each file that it compiles, with paths that hold from any folder."""
    builds = {}
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        folder, words = Path(entry["directory"]), shlex.split(entry["command"])
        builds[(folder / entry["file"]).resolve()] = [
            f"-I{(folder / word[2:]).resolve()}" if word.startswith("-I") else word
            for word in words if re.match(r"-[IDUW]|-std=|-isystem.|-include.", word)]
    return builds


def own_flags(path: Path) -> Command:
    """For a file that Meson does not compile. A `lint-flags:` comment in it adds to these."""
    folders = [path.parent, ROOT / "core/include", ROOT / "core/src", ROOT / "hal_sim/include",
               ROOT / "host", BOARD, ROOT / "tests/firmware", *ROOT.glob("core/adapters/*/")]
    asked = re.findall(r"lint-flags:(.*?)(?:\*/)?$", path.read_text(), re.MULTILINE)
    return ["-std=c++17" if path.suffix in CXX_SUFFIXES else "-std=c11", *WARNINGS,
            *(f"-I{folder}" for folder in folders), "-isystem/usr/include/stb",
            *shlex.split(" ".join(asked))]


def source_checks(path: Path, builds: dict[Path, Command]) -> Iterator[Command]:
    tidy = ["clang-tidy", "--quiet", str(path), "--", *ANALYSER_BUDGET]
    cxx = path.suffix in CXX_SUFFIXES
    if path in builds and not under(path, "core"):
        yield [*tidy, *builds[path]]
    elif under(path, "core/host") or not under(path, *FIRMWARE_FOLDERS):
        yield [*tidy, "-D_GNU_SOURCE", *own_flags(path)]
    else:
        # Between them, the smallest and the largest build reach both sides of the core's #ifs.
        core = under(path, "core")
        for cpu in ["m0", "m33"] if core else ["m33"]:
            config = ["-DCYSP_CFG_EVENTS=8"] if core and cpu == "m33" else []
            yield [*tidy, *clang_driver(cpu, "newlib", cxx)[1:], *config, *own_flags(path)]
        if under(path, "examples"):
            yield [*gcc_driver("m33", "newlib", cxx), "-fsyntax-only", "-Werror",
                   *own_flags(path), str(path)]


def is_shell(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".sh" or bool(re.match(rb"#!.*\b(ba)?sh\b", file.readline()))


def page_checks(files: list[Path]) -> Iterator[Command]:
    """Debian's eslint finds its modules only by NODE_PATH, unless Node is Debian's too."""
    for folder in {path.parent for path in files if path.suffix in {".js", ".ts"}}:
        yield ["tsc", "--project", str(folder)]
        yield ["env", "NODE_PATH=/usr/share/nodejs", "eslint", "--format=unix", str(folder)]


def checks(files: list[Path]) -> Iterator[Command]:
    python = [path for path in files if path.suffix == ".py"]
    for command, chosen in [
        (["mypy", "--strict"], [path for path in python if not under(path, "tests")]),
        (["flake8"], python),
        (["shellcheck", "--external-sources"], [path for path in files if is_shell(path)]),
        (["clang-format", "--dry-run", "--Werror"],
         [path for path in files if path.suffix in {".h", ".hpp", *SOURCE_SUFFIXES}]),
        ([sys.executable, "scripts/layers.py"],
         [path for path in files if path.suffix in {".c", ".h"} and under(path, "host")]),
    ]:
        if chosen:
            yield [*command, *map(str, chosen)]
    yield from page_checks(files)
    builds = host_builds()
    for path in files:
        if path.suffix in SOURCE_SUFFIXES:
            yield from source_checks(path, builds)


def files_in(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.name not in {".git", "__pycache__"} and not path.match(f"{ROOT}/build*"):
        for child in sorted(path.iterdir()):
            yield from files_in(child)


def passes(command: Command) -> bool:
    try:
        tool(*command)
    except BuildError as error:
        print(re.sub(r"(?m)^\d+ warnings? .*generated\.\n", "", error.output), end="", flush=True)
        return False
    return True


def main(names: list[str]) -> int:
    paths = [Path(name).resolve() for name in names] or [ROOT]
    if missing := [str(path) for path in paths if not path.exists()]:
        sys.exit(f"lint: no such file: {' '.join(missing)}")
    os.chdir(ROOT)
    files = [file for path in paths for file in files_in(path)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, checks(files)))
    print(f"lint: {len(files)} files, {len(results)} checks, {results.count(False)} with findings")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
