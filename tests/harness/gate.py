# SPDX-License-Identifier: MIT
"""Runs `cycspan diff` on profiles, some of which are written by hand."""

import json
from pathlib import Path
from typing import Any

from command import Cycspan


def row(name: str, cycles: int, calls: int = 1, **more: Any) -> dict[str, Any]:
    each = cycles // max(calls, 1)
    return {"name": name, "address": 0 if name.startswith("[") else 0x100, "calls": calls,
            "self_cycles": cycles, "total_cycles": cycles, "min_cycles": each, "max_cycles": each,
            "has_extremes": True, "flags": [], **more}


def profile(*rows: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {"schema": 1, "source": "measured", "cpu": "m4", "clock_hz": 100_000_000,
            "time": "one_rate", "total": {"cycles": sum(r["self_cycles"] for r in rows)},
            "functions": list(rows), "losses": {}, **more}


class Outcome(dict[str, Any]):
    """The diff's JSON."""

    @property
    def failed(self) -> set[str]:
        rows = [self["total"], *self["functions"]]
        return {r["name"] for r in rows if r["verdict"] in ("fail", "unproven")}

    @property
    def causes(self) -> list[str]:
        return [doubt["cause"] for doubt in self["doubts"]]

    def row(self, name: str) -> Any:
        (found,) = [r for r in self["functions"] if r["name"] == name]
        return found


class Gate:
    def __init__(self, cycspan: Cycspan, folder: Path):
        self.cycspan, self.folder = cycspan, folder

    def save(self, *profiles: Any) -> list[Path]:
        paths = [self.folder / f"{index}.json" for index in range(len(profiles))]
        for path, content in zip(paths, profiles):
            path.write_text(json.dumps(content))
        return paths

    def judge(self, *arguments: object) -> Outcome:
        done = self.cycspan("diff", *arguments, "--format", "json", status=None)
        assert done.returncode in (0, 1), done.stderr
        outcome = Outcome(json.loads(done.stdout))
        assert done.returncode == (outcome["passed"] is False)
        for item in outcome["functions"]:
            assert item["change"] == item["moved"] + item["by_calls"] + item["by_cost"]
        assert sum(item["moved"] for item in outcome["functions"]) == 0
        return outcome

    def __call__(self, old: Any, new: Any, *options: object) -> Outcome:
        return self.judge(*self.save(old, new), "--fail-over", "3%", *options)

    def budget_file(self, text: str | bytes) -> Path:
        path = self.folder / "budgets.ini"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def budgets(self, new: Any, text: str | bytes) -> list[Any]:
        """Each check, in the file's order."""
        outcome = self.judge(*self.save(new), "--budget-file", self.budget_file(text))
        checks = sorted(outcome["budgets"], key=lambda check: int(check["line"]))
        assert outcome["passed"] == all(check["verdict"] == "pass" for check in checks)
        return checks
