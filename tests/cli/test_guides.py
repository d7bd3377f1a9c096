# SPDX-License-Identifier: MIT
"""Runs the `console` blocks of the README and the manual, and checks the output that they show.

A page is one shell session, in a folder that has copies of core/ and examples/. A command follows
"$ " and may go on after a backslash. It must succeed, unless "echo $?" comes next. A line of "..."
stands for any lines. Words must be as shown, but figures move with every change to the core, and
may be off by 3%, as in the gate. With CYCSPAN_RENEW_GUIDES=1, a page is given the output that came.
"""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from command import CYCSPAN, STUCK_AFTER_SECONDS
from toolchain import ROOT, tool

BLOCK = re.compile(r"^```console\n(.*?)^```$", re.M | re.S)
PAGES = sorted(page for page in ROOT.glob("docs/**/*.md") if BLOCK.search(page.read_text()))
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
FIGURE = r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?"
NUMBERS = r"(?:\\ |[\d,]|\\\.(?=\d))+"  # with the spaces that align them, after re.escape


def steps_of(text):
    steps = []
    for block in BLOCK.finditer(text):
        assert block[1].startswith("$ "), f"this block begins with no command:\n{block[1]}"
        steps += STEP.finditer(text, *block.span(1))
    return steps


def run_session(commands, folder):
    """Each command's output and status."""
    script = "".join(f"{command}\nstatus=$?; printf '\\0%d\\0' $status; (exit $status)\n"
                     for command in commands)
    environment = {**os.environ, "PATH": f"{CYCSPAN.parent}:{os.environ['PATH']}", "LC_ALL": "C"}
    parts = subprocess.run(["bash", "-o", "pipefail", "-c", script], cwd=folder, env=environment,
                           stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                           stderr=subprocess.STDOUT, text=True, check=False,
                           timeout=STUCK_AFTER_SECONDS * 4).stdout.split("\0")
    assert len(parts) == 2 * len(commands) + 1, f"the shell ended early: {parts[-1]}"
    return list(zip(parts[::2], map(int, parts[1::2])))


def pattern_of(shown, any_numbers=False):
    """The groups are the stretches of text between the lines of dots."""
    def literal(text):
        pattern = re.escape(text)
        return re.sub(NUMBERS, r"[ \\d,.]+", pattern) if any_numbers else pattern

    return r"(?:.*\n)*?".join(f"({literal(part)})" for part in re.split(r"(?m)^\.\.\.\n", shown))


def renewed(shown, output):
    """Keeps the lines of dots where they were, which it can if only numbers have changed."""
    match = re.fullmatch(pattern_of(shown, any_numbers=True), output)
    assert match or "...\n" not in shown, f"edit by hand:\n{shown}\nThe output is now:\n{output}"
    return "...\n".join(match.groups()) if match else output


def check(text, folder):
    """Returns the page with the true output in it."""
    steps = steps_of(text)
    assert steps, "the page has no commands"
    commands = [step[1] for step in steps]
    results = run_session(commands, folder)
    for command, after, (output, status) in zip(commands, [*commands[1:], ""], results):
        assert status == 0 or after == "echo $?", f"{command}\nended with {status}:\n{output}"
    for step, (output, _) in zip(reversed(steps), reversed(results)):
        if not re.fullmatch(pattern_of(step[2]), output):
            text = text[:step.start(2)] + renewed(step[2], output) + text[step.end(2):]
    return text


def is_near(shown, true):
    """A difference moves as much as its terms, so the largest figure in a line sets the margin."""
    lines = shown, true
    words = [re.sub(FIGURE, "#", line).split() for line in lines]
    said, found = ([float(text.replace(",", "")) for text in re.findall(FIGURE, line)]
                   for line in lines)
    return words[0] == words[1] and all(abs(a - b) <= 0.03 * max(said) for a, b in zip(said, found))


def with_near_lines_kept(text, true):
    shown, lines = text.split("\n"), true.split("\n")
    if len(shown) != len(lines):
        return true
    return "\n".join(old if is_near(old, new) else new for old, new in zip(shown, lines))


def build_as_the_demo_does(folder):
    script = (ROOT / "scripts/demo").read_text()
    compiler = re.search(r"(?ms)^compile=\((.*?)\)$", script)[1]
    (folder / "build/demo").mkdir(parents=True)
    tool("env", "-C", folder, *shlex.split(compiler), "-o", "build/demo/jpeg.elf")


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.stem)
def test_a_guide_shows_what_its_commands_print(page, tmp_path):
    for name in "core", "examples":
        shutil.copytree(ROOT / name, tmp_path / name)
    if page.stem == "README":
        build_as_the_demo_does(tmp_path)
    true = check(page.read_text(), tmp_path)
    if os.environ.get("CYCSPAN_RENEW_GUIDES"):
        page.write_text(true)
    text = page.read_text()
    assert text == with_near_lines_kept(text, true), \
        "if the change is meant, run with CYCSPAN_RENEW_GUIDES=1"


def test_wrong_output_and_failing_commands_are_caught(tmp_path):
    def page(body):
        return f"Text.\n\n```console\n{body}```\n"

    right = page("$ n=3\n$ seq \\\n  $n\n1\n...\n$ false\n$ echo $?\n1\n")
    assert check(right, tmp_path) == right
    assert check(page("$ echo a 2; echo b\na 1\n...\n"), tmp_path).count("a 2\n...\n") == 1
    assert check(page("$ echo more\n"), tmp_path) == page("$ echo more\nmore\n")
    with pytest.raises(AssertionError, match="ended with 1"):
        check(page("$ false\n"), tmp_path)
    assert len(PAGES) >= 3


@pytest.mark.parametrize("true, is_kept", [
    ("ok  1,020     25  2.5%  f2", True), ("ok  1,031  5  0.5%  f2", False),
    ("FAIL  1,000  5  0.5%  f2", False), ("ok  1,000  5  0.5%  f3", False),
    ("ok  1,000  5  0.5%  f2\nmore", False)])
def test_figures_may_drift_by_the_gates_limit(true, is_kept):
    shown = "ok  1,000  5  0.5%  f2"
    assert with_near_lines_kept(shown, true) == (shown if is_kept else true)
