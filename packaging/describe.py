# SPDX-License-Identifier: MIT
"""Writes the man page and the shells' completions from the command's own tables of options.

Usage: describe.py CYCSPAN FOLDER
"""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Option:
    name: str
    letter: str
    value: str
    help: str
    choices: str

    @property
    def spellings(self) -> list[str]:
        return [f"-{self.letter}", f"--{self.name}"] if self.letter else [f"--{self.name}"]

    @property
    def words(self) -> str:
        """The names in its table, and the lower-case words of a value such as N|all."""
        literal = [word for word in self.value.split("|") if re.fullmatch(r"[a-z0-9_-]+", word)]
        return " ".join(self.choices.replace(",", "").split() + literal)

    @property
    def takes_file(self) -> bool:
        return bool(re.search(r"FILE|DEVICE|\.[a-z]", self.value))

    @property
    def takes_directory(self) -> bool:
        return self.value in {"DIR", "FOLDER"}


@dataclass
class Command:
    name: str
    operands: str
    summary: str
    examples: str
    options: list[Option]


def roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def man_commands(commands: list[Command]) -> Iterator[str]:
    for command in commands:
        yield f'.SS "{roff(f"cycspan {command.name} [OPTION]... {command.operands}".strip())}"'
        yield roff(command.summary + ".")
        for option in command.options:
            if option.name != "help":
                names = ", ".join(rf"\fB{roff(word)}\fR" for word in option.spellings)
                value = rf" \fI{roff(option.value)}\fR" if option.value else ""
                yield from [".TP", names + value, roff(option.help)]
        yield from [".PP", "Examples:", ".PP", ".EX", *map(roff, command.examples.splitlines()),
                    ".EE"]


def bash_cases(commands: list[Command]) -> Iterator[str]:
    for command in commands:
        for option in command.options:
            if option.value:
                pattern = " | ".join(f"{command.name}:{word}" for word in option.spellings)
                paths = "-f" if option.takes_file else "-d" if option.takes_directory else ""
                yield f"    {pattern}) offered='{option.words}' paths='{paths}' ;;"
        names = " ".join(f"--{option.name}" for option in command.options)
        yield f"    {command.name}:*) options='{names}' paths='{'-f' * bool(command.operands)}' ;;"


def zsh_cases(commands: list[Command]) -> Iterator[str]:
    for command in commands:
        specifications = [":file:_files"] * len(command.operands.split())
        for option in command.options:
            help = re.sub(r"[][:\\]", r"\\\g<0>", option.help)
            action = f"({option.words})" if option.words else " "
            if option.takes_file or option.takes_directory:
                action = "_files" if option.takes_file else "_files -/"
            if option.takes_file and option.words:
                action = f' _alternative "names:name:({option.words})" files:file:_files'
            fields = [option.value, action] if option.value else []
            value = "".join(":" + field.replace(":", r"\:") for field in fields)
            for word in option.spellings:
                joint = "" if not value else "=" if word.startswith("--") else "+"
                specifications.append(f"*{word}{joint}[{help}]{value}")
        lines = " \\\n        ".join(map(shlex.quote, specifications))
        yield f"{command.name})\n    _arguments -S {lines} ;;"


def fish_rules(commands: list[Command]) -> Iterator[str]:
    for command in commands:
        yield shlex.join(["complete", "-c", "cycspan", "-n", "__cycspan_command_is '' help", "-f",
                          "-a", command.name, "-d", command.summary])
        rule = ["complete", "-c", "cycspan", "-n", f"__cycspan_command_is {command.name}"]
        if not command.operands:
            yield shlex.join([*rule, "-f"])
        for option in command.options:
            words = "(__fish_complete_directories)" if option.takes_directory else option.words
            yield shlex.join([
                *rule, "-l", option.name, *(["-s", option.letter] if option.letter else []),
                *(["-r", "-F"] if option.takes_file else ["-x"] if option.value else []),
                *(["-a", words] if words else []), "-d", option.help])


def main(cycspan: str, folder: str) -> None:
    def ask(*words: str) -> Any:
        return json.loads(subprocess.check_output([Path(cycspan).resolve(), *words, "--help=json"]))

    overview = ask()
    commands = []
    for said in map(ask, overview["commands"]):
        said["options"] = [Option(**option) for option in said["options"]]
        commands.append(Command(**said))
    parts = {
        "version": [overview["version"]],
        "summary": [roff(overview["summary"].replace("S", "s", 1))],
        "commands": [" ".join(overview["commands"])],
        "man_commands": man_commands(commands),
        "man_statuses": [f".TP\n.B {status}\n{roff(meaning)}"
                         for status, meaning in enumerate(overview["statuses"])],
        "bash_cases": bash_cases(commands),
        "zsh_commands": [shlex.join(f"{command.name}:{command.summary}" for command in commands)],
        "zsh_cases": zsh_cases(commands),
        "fish_rules": fish_rules(commands),
    }
    texts = {name: "\n".join(lines) for name, lines in parts.items()}
    for template in Path(__file__).parent.glob("*.in"):
        text = re.sub(r"@(\w+)@", lambda found: texts[found[1]], template.read_text())
        Path(folder, template.stem).write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
