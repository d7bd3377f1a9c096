# SPDX-License-Identifier: MIT
"""Chooses where tests/oracle/sweep.c strikes a scene, and reads what came of each strike."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from toolchain import MESON_BUILD, tool

DRIVER = MESON_BUILD / "tests/cli/sweep"

# The exception and the priority that stage.c gives to each kind of strike.
KINDS = {"interrupt": (16, 0x40), "nmi": (2, -2), "switch": (20, 0xC0), "reset": (17, 0x40),
         "stop": (18, 0x40), "dump": (19, 0x40)}


class Boundary(NamedTuple):
    """The moment before an instruction, in the run that nothing strikes."""

    number: int
    address: int
    priority: int


@dataclass
class Outcome:
    number: int
    kind: str  # empty if nothing struck
    address: int
    wrong: list[str] = field(default_factory=list)
    own: list[int] = field(default_factory=list)
    dumps: list[Any] = field(default_factory=list)
    is_verified: bool = True


def trace(elf: Path, cpu: str) -> list[Boundary]:
    lines = tool(DRIVER, "trace", elf, cpu).split("\f")[0].splitlines()
    return [Boundary(*map(int, line.split())) for line in lines]


def landings(boundaries: Sequence[Boundary], kind: str) -> dict[int, list[Boundary]]:
    """For each address, where a request made before it is taken: there, or once it is unmasked."""
    found: dict[int, dict[Boundary, None]] = defaultdict(dict)
    landing = boundaries[-1]
    for boundary in reversed(boundaries):
        landing = boundary if KINDS[kind][1] < boundary.priority else landing
        found[boundary.address][landing] = None
    return {address: list(places)[::-1] for address, places in found.items()}


def _outcome(record: str) -> Outcome:
    head, *parts = re.split(r"(?m)^(wrong|unverified|own|dump)\b", record)
    number, exception, address = map(int, head.split()[:3])
    kind = next((name for name, (known, _) in KINDS.items() if known == exception), "")
    outcome = Outcome(number, kind, address)
    for what, text in zip(parts[::2], parts[1::2]):
        if what == "wrong":
            outcome.wrong.append(text.strip())
        elif what == "own":
            outcome.own = [int(word) for word in text.split()]
        elif what == "dump":
            outcome.dumps.append(json.loads(text))
        else:
            outcome.is_verified = False
    return outcome


def strike(elf: Path, cpu: str, strikes: Iterable[tuple[Boundary, str]]) -> Iterator[Outcome]:
    """An outcome for each strike, then one for the run that nothing struck."""
    asked = sorted((at.number, KINDS[kind][0], at.address) for at, kind in strikes)
    printed = subprocess.run([DRIVER, "strike", elf, cpu], stdout=subprocess.PIPE, text=True,
                             input="".join(f"{a} {b}\n" for a, b, _ in asked), errors="replace",
                             check=True).stdout
    for (number, _, address), record in zip([*asked, (0, 0, 0)], printed.split("\f")[1:],
                                            strict=True):
        outcome = _outcome(record)
        assert (outcome.number, outcome.address) == (number, address), f"{outcome} for {number}"
        yield outcome
