# SPDX-License-Identifier: MIT
"""Holds files under host/ to the table in docs/design.md: each includes only what its folder may,
and only the command prints or exits."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOST = ROOT / "host"
COMMAND = "cli/"
FOR_ALL = "support/"

COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'""", re.S)
PRINTS_OR_EXITS = re.compile(
    r"\b(stdout|stderr|STDOUT_FILENO|STDERR_FILENO)\b|(?<![\w.])(?<!->)"
    r"(v?printf|puts|putchar|perror|v?(err|warn)x?|(x|_|quick_)?exit|_Exit|abort)(?=\()")


def allowances() -> dict[str, list[str]]:
    """For each folder in the table, the folders and headers that its last column names."""
    rows = re.findall(r"(?m)^\| `host/([\w/]+/)` \|.*\|(.*)\|$",
                      (ROOT / "docs/design.md").read_text())
    return {folder: re.findall(r"`(.+?)`", allowed) for folder, allowed in rows}


def findings(name: str, text: str, table: dict[str, list[str]]) -> Iterator[tuple[int, str]]:
    """By line. `name` is from host/. A folder with no row of its own counts as its parent."""
    def folder_of(path: str) -> str:
        return max(filter(path.startswith, table), key=len, default="")

    own = folder_of(name)
    if not own:
        yield 1, "give this folder a row in docs/design.md"
    if own in {"", COMMAND}:
        return
    allowed = {own, FOR_ALL, *table[own]}
    code = COMMENT_OR_LITERAL.sub(lambda found: "\n" * found[0].count("\n"), text)
    for number, (line, bare) in enumerate(zip(text.split("\n"), code.split("\n")), 1):
        if include := re.match(r'\s*#\s*include\s*(["<])(.+?)[">]', line):
            header, is_ours = include[2], include[1] == '"' or folder_of(include[2])
            if is_ours and (".." in header or not allowed & {header, folder_of(header)}):
                yield number, f"docs/design.md does not let host/{own} include {header}"
        elif found := PRINTS_OR_EXITS.search(bare):
            yield number, f"{found[0]}: only host/{COMMAND} prints or exits; return an error to it"


def main(paths: list[Path]) -> int:
    table = allowances()
    lines = [f"{path}:{number}: {message}\n" for path in paths for number, message in
             findings(path.relative_to(HOST).as_posix(), path.read_text(), table)]
    print("".join(lines), end="")
    return 1 if lines else 0


if __name__ == "__main__":
    sys.exit(main([Path(name).resolve() for name in sys.argv[1:]]))
