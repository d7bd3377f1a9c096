# SPDX-License-Identifier: MIT
"""Runs instrumented firmware under `cycspan verify`, over a sparse matrix of builds."""

import os
import zlib
from pathlib import Path
from typing import Any

import pytest

from command import Cycspan, Profile

LTO = {"cflags": ["-flto"], "core_flags": ["-flto"], "ldflags": ["-flto"]}
BUILDS: dict[str, dict[str, Any]] = {
    "m0-Os": {"cpu": "m0", "opt": "-Os"},
    "m0plus-clang": {"cpu": "m0plus", "compiler": "clang"},
    "m3-O0": {"cpu": "m3", "opt": "-O0"},
    "m4": {"cpu": "m4"},
    "m4f-lto": {"cpu": "m4f", **LTO},
    "m7-clang-Os": {"cpu": "m7", "compiler": "clang", "opt": "-Os"},
    "m23": {"cpu": "m23"},
    "m33-clang-O0": {"cpu": "m33", "compiler": "clang", "opt": "-O0"},
    "m55-8-events": {"cpu": "m55", "config": {"EVENTS": 8}},
    "m55-clang-chained-totals": {"cpu": "m55", "compiler": "clang",
                                 "config": {"EVENTS": 4, "EVENT_TOTALS": 1}},
    "m55-Os-5-events-totals": {"cpu": "m55", "opt": "-Os",
                               "config": {"EVENTS": 5, "EVENT_TOTALS": 1}},
}
EVERY_BUILD = bool(os.environ.get("CYCSPAN_EVERY_BUILD"))


def on_some_builds(test: Any) -> Any:
    """Gives the test a third of the builds, picked by its name; all with CYCSPAN_EVERY_BUILD=1."""
    first = zlib.crc32(test.__name__.encode()) % 3
    names = list(BUILDS) if EVERY_BUILD else list(BUILDS)[first::3]
    return pytest.mark.parametrize("build", names)(test)


def options(build: str, **more: Any) -> dict[str, Any]:
    """The `firmware` fixture's options for an instrumented build. Flags and settings add up."""
    chosen = {"instrument": True, "libc": "newlib", **BUILDS[build]}
    for name, value in more.items():
        known = chosen.get(name)
        chosen[name] = (known + value if isinstance(known, list)
                        else known | value if isinstance(known, dict) else value)
    return chosen


def cpu_option(build: str) -> list[str]:
    return ["--cpu", BUILDS[build]["cpu"].removesuffix("f")]


def program(body: str, main: str) -> str:
    """C text whose `main`, which has no hooks, ends with a dump."""
    return f"""#include "core_test.h"
        {body}
        CYSP_NO_INSTRUMENT int main(void) {{ {main}; return finish(); }}"""


class Bench:
    """Builds and runs the core's test programs."""

    def __init__(self, firmware: Any, cycspan: Cycspan):
        self.firmware, self.cycspan = firmware, cycspan

    def dumps(self, source: Any, build: str = "m4", **more: Any) -> list[Profile]:
        """Each of the firmware's dumps, as `report` reads it, once `verify` has passed them all."""
        elf: Path = self.firmware(source, **options(build, **more))
        log = elf.with_suffix(".log")
        verdict = self.cycspan("verify", elf, *cpu_option(build), "--console", log).stdout
        texts: dict[str, str] = {}
        for line in log.read_text().splitlines(keepends=True):
            texts[line.split()[1]] = texts.get(line.split()[1], "") + line
        assert f"Dumps checked: {len(texts)}." in " ".join(verdict.split())
        return [self.cycspan.report("-", "--elf", elf, input=text) for text in texts.values()]

    def verified(self, source: Any, build: str = "m4", **more: Any) -> Profile:
        (profile,) = self.dumps(source, build, **more)
        return profile

    def plain(self, source: Any, build: str = "m4", **more: Any) -> Profile:
        """`cycspan run` on the same program with the core compiled away."""
        chosen = options(build, instrument=False, **more)
        elf = self.firmware(source, **{**chosen, "config": {"ENABLE": 0}})
        return self.cycspan.run(elf, *cpu_option(build))


def calls(profile: Profile) -> dict[str, int]:
    return {row["name"]: row["calls"] for row in profile["functions"] if row["name"][0] != "["}


def too_short_to_time(profile: Profile) -> dict[str, list[str]]:
    """The flags due on an M7, whose branch predictor makes a hook's cost vary."""
    return {row["name"]: ["lower_bound"] for row in profile["functions"]
            if profile["cpu"] == "m7" and row["calls"] and not row["self_cycles"]}


def flagged(profile: Profile) -> dict[str, list[str]]:
    return {row["name"]: row["flags"] for row in profile["functions"] if row["flags"]}
