# SPDX-License-Identifier: MIT
"""Reads the call tree and the contexts of a profile from `cycspan run`."""

from collections import Counter
from typing import Any

from command import Profile


def balanced(profile: Profile) -> Profile:
    """Rows, nodes and contexts must each add up to the run."""
    cycles = profile["total"]["cycles"]
    assert sum(row["self_cycles"] for row in profile["functions"]) == cycles
    assert sum(node["self_cycles"] for node in profile["nodes"]) == cycles
    assert sum(context["cycles"] for context in profile["contexts"]) == cycles
    assert (sum(row["self_instructions"] for row in profile["functions"])
            == profile["total"]["instructions"])
    assert all(row["self_cycles"] <= row["total_cycles"] <= cycles for row in profile["functions"])
    return profile


def paths(profile: Profile) -> Counter[str]:
    """The calls along each path, such as "main/parse/next", from main if it is on the path."""
    names: list[str] = []
    calls: Counter[str] = Counter()
    for node in profile["nodes"]:
        name = profile["functions"][node["function"]]["name"]
        is_root = node["parent"] is None or name == "main"
        names.append(name if is_root else f"{names[node['parent']]}/{name}")
        calls[names[-1]] += node["calls"]
    return calls


def context(profile: Profile, name: str) -> Any:
    return {context["name"]: context for context in profile["contexts"]}[name]
