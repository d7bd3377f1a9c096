# SPDX-License-Identifier: MIT
"""Finds the operators and constants of C source, and what each could be mistaken for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from toolchain import ROOT

BINARY = {
    "<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "&&": "||", "||": "&&",
    "+": "-", "-": "+", "*": "/", "/": "*", "%": "/", "&": "|", "|": "&", "^": "|",
    "<<": ">>", ">>": "<<", "+=": "-=", "-=": "+=", "*=": "/=", "/=": "*=", "%=": "/=",
    "|=": "&=", "&=": "|=", "^=": "|=", "<<=": ">>=", ">>=": "<<=",
}
OTHERS = {"++": "--", "--": "++", "!": "", "~": "", "-": "", "true": "false", "false": "true"}

# clang-format puts blanks on both sides of a binary operator, and none after a unary one.
TOKENS = re.compile(rf"""
      (?P<skipped> /\*.*?\*/ | //[^\n]* | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | ->
                 | ^\#(?!define)(?:\\\n|[^\n])* | _Static_assert\(.*?\); )
    | (?<=\s) (?P<binary> {"|".join(map(re.escape, BINARY))} ) (?=\s)
    | (?P<other> \+\+ | -- | [!~-](?=[\w(*+!]) | \btrue\b | \bfalse\b )
    | \b (?P<number> 0x[0-9A-Fa-f]+ | \d+ ) (?=[UL]*\b)
""", re.VERBOSE | re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    start: int  # in the file
    old: str
    new: str
    shown: str  # its line, with the change marked

    @property
    def name(self) -> str:
        """Without the line's number, so that it outlasts edits elsewhere."""
        return f"{self.file}: {self.shown}"

    @contextmanager
    def applied(self) -> Iterator[None]:
        path = ROOT / self.file
        text = path.read_text()
        try:
            path.write_text(text[:self.start] + self.new + text[self.start + len(self.old):])
            yield
        finally:
            path.write_text(text)


def mutants_of(path: Path) -> Iterator[Mutant]:
    text = path.read_text()
    for token in TOKENS.finditer(text):
        old, start = token[0], token.start()
        if token["skipped"]:
            continue
        if token["number"]:
            new = hex(int(old, 16) + 1) if old.startswith("0x") else str(int(old) + 1)
        else:
            new = BINARY[old] if token["binary"] else OTHERS[old]
        before = text[text.rfind("\n", 0, start) + 1:start]
        after = text[token.end():text.index("\n", start)]
        yield Mutant(str(path.relative_to(ROOT)), text.count("\n", 0, start) + 1, start, old, new,
                     " ".join(f"{before}[[{old} => {new}]]{after}".split()))
