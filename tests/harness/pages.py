# SPDX-License-Identifier: MIT
"""A small profile, worked out by hand, for the tests of the web page."""

import json
import re
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def function(name: str, address: int, calls: int, own: int, total: int, **more: object) -> Row:
    return {"name": name, "address": address, "calls": calls, "self_cycles": own,
            "total_cycles": total, **more}


def node(parent: int | None, row: int, calls: int, own: int, context: int = 0) -> Row:
    return {"parent": parent, "function": row, "context": context, "calls": calls,
            "self_cycles": own}


def profile(**more: object) -> Row:
    """In the flame graph, to scale:

        main ............................................. |
        encode .......................| decode ......|
        filter ........|               filter |
    """
    return {
        "schema": 1, "source": "modelled", "firmware": "app.elf", "cpu": "m4",
        "clock_hz": 1_000_000, "total": {"cycles": 10_000},
        "contexts": [{"name": "main", "kind": "main", "cycles": 10_000}],
        "functions": [function("main", 0x100, 1, 1000, 10_000, flags=["open"]),
                      function("decode", 0x200, 20, 1500, 3000),
                      function("encode", 0x300, 3, 3000, 6000, min_cycles=9, max_cycles=4000),
                      function("filter", 0x400, 100, 4500, 4500)],
        "nodes": [node(None, 0, 1, 1000), node(0, 1, 20, 1500), node(1, 3, 40, 1500),
                  node(0, 2, 3, 3000), node(3, 3, 60, 3000)],
        **more}


def flat(*functions: Row, **more: object) -> Row:
    """With no call tree."""
    cycles = sum(row.get("self_cycles", 0) for row in functions)
    return profile(**{"functions": list(functions), "nodes": [], "contexts": [],
                      "total": {"cycles": cycles}, **more})


def save(path: Path, content: Row) -> Path:
    path.write_text(json.dumps(content))
    return path


def data_of(page: str, name: str) -> Any:
    [text] = re.findall(f'(?s)<script type="application/json" id="{name}">(.*?)</script>', page)
    return json.loads(text)
