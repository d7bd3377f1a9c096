# SPDX-License-Identifier: MIT
"""Runs the `cycspan` command and reads what it writes."""

import json
import os
import shlex
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from toolchain import ROOT

CYCSPAN = Path(os.environ.get("CYCSPAN", ROOT / "build/host/cycspan")).resolve()
STUCK_AFTER_SECONDS = 120


class Profile(dict[str, Any]):
    """The JSON profile, with the finished process as `process`."""

    def __init__(self, process: subprocess.CompletedProcess[str]):
        super().__init__(json.loads(process.stdout))
        self.process = process

    @property
    def console(self) -> str:
        """Standard error: what the firmware printed, then the command's own messages."""
        return self.process.stderr

    @property
    def names(self) -> set[str]:
        return {row["name"] for row in self["functions"]}

    def function(self, name: str) -> Any:
        rows = [row for row in self["functions"] if row["name"] == name]
        assert len(rows) == 1, f"{len(rows)} rows are named {name}, among {sorted(self.names)}"
        return rows[0]


class Cycspan:
    """`cycspan("run", elf)` gives the finished process; `cycspan.run(elf)` gives its profile."""

    path = CYCSPAN

    def __call__(self, *arguments: object, status: int | None = 0,
                 **popen: Any) -> subprocess.CompletedProcess[str]:
        """Insists on the exit status, unless `status` is None."""
        words = [str(word) for word in (self.path, *arguments)]
        if "input" not in popen:
            popen.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(words, capture_output=True, text=True, errors="replace",
                              timeout=STUCK_AFTER_SECONDS, check=False, **popen)
        assert status in (None, done.returncode), (
            f"{shlex.join(words)} ended with {done.returncode}, not {status}\n"
            f"{done.stdout[-4000:]}{done.stderr[-4000:]}")
        return done

    def json(self, *arguments: object, **options: Any) -> Profile:
        return Profile(self(*arguments, "--format", "json", **options))

    def run(self, *arguments: object, **options: Any) -> Profile:
        profile = self.json("run", *arguments, **options)
        by_row: Counter[int] = Counter()
        for address in profile.get("addresses", []):
            assert address["cycles"] <= profile["total"]["cycles"], address
            by_row[address["function"]] += address["cycles"]
        for index, row in enumerate(profile["functions"]):
            if row["name"] not in ("[sleep]", "[exception entry]"):
                assert by_row[index] == row["self_cycles"], f"{row['name']}'s addresses do not sum"
        return profile

    def report(self, *arguments: object, **options: Any) -> Profile:
        return self.json("report", *arguments, **options)
