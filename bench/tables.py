# SPDX-License-Identifier: MIT
"""How the benchmarks print."""

from collections.abc import Sequence


def print_table(title: str, *rows: Sequence[str]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    print(f"\n{title}\n")
    for first, *rest in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|")


def judge(met: bool, target: str) -> bool:
    print(f"\nTarget {'met' if met else 'MISSED'}: {target}", flush=True)
    return met
