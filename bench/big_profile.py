# SPDX-License-Identifier: MIT
"""Makes a large saved profile whose sums agree, as those of a real run do.

    python3 bench/big_profile.py FUNCTIONS FILE [SEED]

For each function it has ten nodes of the call tree, ten instructions and three source lines.
"""

import json
import random
import sys
from pathlib import Path
from typing import Any

Row = dict[str, Any]

NODES_EACH = 10
ADDRESSES_EACH = 10
LINES_EACH = 3
FUNCTIONS_A_FILE = 20
DEEPEST = 24
CONTEXTS = [("main", "main"), ("control", "task"), ("logger", "task"), ("SysTick", "handler")]


def make_functions(count: int) -> list[Row]:
    shapes = ["module{0}_step{1}", "dsp{0}::Filter<float, {1}>::apply(float const*, unsigned int)",
              "hal{0}_transfer{1}"]
    return [{"name": shapes[i % 3].format(i // FUNCTIONS_A_FILE, i) if i % 500 != 499 else "init",
             "address": 0x08000100 + 64 * i, "calls": 0, "self_cycles": 0, "total_cycles": 0,
             "min_cycles": 0, "max_cycles": 0, "has_extremes": True, "self_instructions": 0,
             "flags": [], "file": f"/src/module{i // FUNCTIONS_A_FILE}.c",
             "line": 10 + 20 * (i % FUNCTIONS_A_FILE)} for i in range(count)]


def make_nodes(rng: random.Random, functions: list[Row]) -> list[Row]:
    """Every function has a node, siblings differ, and some calls are recursive."""
    nodes: list[Row] = []
    paths: list[tuple[int, ...]] = []
    taken: set[tuple[int | None, int]] = set()
    while len(nodes) < NODES_EACH * len(functions):
        place = len(nodes)
        function = place if place < len(functions) else rng.randrange(len(functions))
        parent = rng.randrange(place // 8, place) if place >= len(CONTEXTS) else None
        above = () if parent is None else paths[parent]
        if (parent, function) in taken or len(above) >= DEEPEST:
            continue
        taken.add((parent, function))
        paths.append((*above, function))
        calls = rng.randrange(1, 1000)
        cycles = calls * int(20 * rng.paretovariate(1.2))
        nodes.append({"parent": parent, "function": function,
                      "context": place if parent is None else nodes[parent]["context"],
                      "calls": calls, "self_cycles": cycles})
        functions[function]["calls"] += calls
        functions[function]["self_cycles"] += cycles
        for caller in set(paths[-1]):
            functions[caller]["total_cycles"] += cycles
    return nodes


def make_addresses(index: int, function: Row) -> list[Row]:
    share, rest = divmod(function["self_cycles"], ADDRESSES_EACH)
    rows = []
    for step in range(ADDRESSES_EACH):
        cycles = share + (rest if step == 0 else 0)
        rows.append({"address": function["address"] + 4 * step, "function": index,
                     "location": LINES_EACH * index + step * LINES_EACH // ADDRESSES_EACH,
                     "cycles": cycles, "executions": function["calls"],
                     ("memory", "branch_refill")[step % 2]: cycles - function["calls"]})
    return rows


def make_locations(index: int, function: Row) -> list[Row]:
    """The last line of each function is inlined at the one before."""
    file = index // FUNCTIONS_A_FILE
    own: list[Row] = [{"file": file, "line": function["line"] + step, "inlined_at": None}
                      for step in range(LINES_EACH - 1)]
    return [*own, {"file": file, "line": 3, "inlined": f"clamp{file}",
                   "inlined_at": LINES_EACH * (index + 1) - 2}]


def make(count: int, seed: int = 1) -> Row:
    """`count` functions, ten or more."""
    functions = make_functions(count)
    nodes = make_nodes(random.Random(seed), functions)
    contexts: list[Row] = [{"name": name, "kind": kind, "cycles": 0} for name, kind in CONTEXTS]
    for node in nodes:
        contexts[node["context"]]["cycles"] += node["self_cycles"]
    for row in functions:
        row["self_instructions"] = ADDRESSES_EACH * row["calls"]
        row["min_cycles"] = row["total_cycles"] // row["calls"] // 2
        row["max_cycles"] = min(row["total_cycles"], 2 * row["total_cycles"] // row["calls"])
    return {
        "schema": 1, "source": "modelled", "firmware": "big.elf", "cpu": "m4",
        "clock": "made up", "clock_hz": 168_000_000, "time": "one_rate",
        "total": {"cycles": sum(row["self_cycles"] for row in functions),
                  "instructions": sum(row["self_instructions"] for row in functions)},
        "end": "whole", "losses": {}, "contexts": contexts, "functions": functions, "nodes": nodes,
        "files": [row["file"] for row in functions[::FUNCTIONS_A_FILE]],
        "locations": [row for pair in enumerate(functions) for row in make_locations(*pair)],
        "addresses": [row for pair in enumerate(functions) for row in make_addresses(*pair)],
    }


def write(path: Path, count: int, seed: int = 1) -> Path:
    """All on one line. `cycspan report FILE -o OTHER.json` gives the usual layout."""
    path.write_text(json.dumps(make(count, seed)))
    return path


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    write(Path(sys.argv[2]), int(sys.argv[1]), *map(int, sys.argv[3:]))
