# SPDX-License-Identifier: MIT
"""Halts at every instruction of the hooks, and holds what memory gives against a ledger."""

import copy
import json
import re
from collections import Counter, defaultdict

import pytest

from profiled import EVERY_BUILD, options
from toolchain import MESON_BUILD, tool

HALTS = MESON_BUILD / "tests/cli/halts"
SMALL = {"FUNCTIONS": 16, "DEPTH": 6, "CONTEXTS": 2}
MORE_BUILDS = ["m0-Os", "m3-O0", "m4f-lto", "m7-clang-Os"]
# For call sites, ticks and slow hooks that cost more than was calibrated. No work is under 3,000.
SLACK = 1500


class Ledger:
    """What has really happened, from the hooks' arguments and a count of instructions."""

    def __init__(self):
        self.stacks = defaultdict(list)  # of [function, cycles so far, is whole]
        self.task, self.time, self.began, self.ended = 0, 0, 0, None
        self.clear()

    def clear(self):
        self.calls, self.own, self.total = Counter(), Counter(), Counter()
        self.spans = defaultdict(list)
        for frame in (frame for stack in self.stacks.values() for frame in stack):
            self.calls[frame[0]] += 1
            frame[2] = False

    def advance(self, time):
        step, self.time = 0 if self.ended else time - self.time, time
        stack = self.stacks[self.task]
        self.own[stack[-1][0] if stack else None] += step
        for frame in stack:
            frame[1] += step
        for function in {frame[0] for frame in stack}:
            self.total[function] += step

    def apply(self, clock, name, argument):
        stack = self.stacks[self.task]
        if name.endswith("enter"):
            stack.append([argument - 1, 0, True])
            self.calls[argument - 1] += 1
        elif name.endswith("exit"):
            function, span, is_whole = stack.pop()
            self.spans[function] += [span] if is_whole and not self.ended else []
        elif name == "cysp_task_switch":
            self.task = argument
        elif name == "cysp_reset":
            self.clear()
            self.began = clock
        elif name == "cysp_stop":
            self.ended = clock


def row_fits(row, ledger):
    at = row["address"]
    figures = [(row["calls"], ledger.calls[at], 0), (row["self_cycles"], ledger.own[at], SLACK),
               (row["total_cycles"], ledger.total[at], SLACK)]
    if "lower_bound" in row["flags"]:
        return all(shown <= true + slack for shown, true, slack in figures)
    if ledger.spans[at]:
        figures += [(row["min_cycles"], min(ledger.spans[at]), SLACK),
                    (row["max_cycles"], max(ledger.spans[at]), SLACK)]
    return all(abs(shown - true) <= slack for shown, true, slack in figures)


def check(profile, ledgers, clock, names):
    """A hook that is under way may count, or not yet."""
    rows = [row for row in profile["functions"] if row["name"][0] != "["]
    assert any({row["address"] for row in rows} == set(+ledger.calls)
               for ledger in ledgers), rows
    for row in rows:
        if "estimate" in row["flags"]:  # even so, it is no wild number
            assert row["self_cycles"] <= row["total_cycles"] <= clock, row
            assert abs(row["calls"] - ledgers[0].calls[row["address"]]) <= 1, row
        else:
            assert any(row_fits(row, ledger) for ledger in ledgers), row
    is_estimate = any("are estimates" in note for note in profile["notes"])
    assert profile["total"]["cycles"] <= clock * (2 if is_estimate else 1)  # a call, counted twice
    stacks = sorted(stack["calls"] for stack in profile.get("stacks", []))
    assert any(stacks == sorted([names[frame[0]] for frame in reversed(stack)]
                                for stack in ledger.stacks.values() if stack)
               for ledger in ledgers), stacks


def records_of(elf):
    for record in tool(HALTS, elf).split("\f")[1:]:
        clock, time, what, *rest = record.split(maxsplit=3)
        yield int(clock), int(time), what, "".join(rest)


def names_in(elf):
    found = re.findall(r"^(\w+) [tT] (\S+)$", tool("arm-none-eabi-nm", elf), re.MULTILINE)
    return {int(address, 16): name for address, name in found}


@pytest.mark.parametrize("build",
                         ["m4", "m0plus-clang", *(MORE_BUILDS if EVERY_BUILD else [])])
def test_every_halt_gives_numbers_that_are_right_or_flagged(firmware, build):
    elf = firmware("halt_sweep.c", **options(build, libc="none", config=SMALL))
    names = names_in(elf)
    ledger = before = Ledger()
    profile, call, seen = None, "", Counter()
    for clock, time, what, rest in records_of(elf):
        ledger.advance(time)
        if what == "call":
            call, argument = rest.split()
            before = copy.deepcopy(ledger)
            ledger.apply(clock, call, int(argument))
            seen["hooks"] += 1
        elif what == "return":
            before, call = ledger, ""
        elif what == "profile":
            profile = json.loads(rest)
        elif what == "error":
            assert "starting, stopping, resetting" in rest
            assert call in ("cysp_reset", "cysp_stop") or seen["hooks"] == 1, call
            profile = None
        elif profile:
            check(profile, [before, ledger], clock, names)
            seen[call] += 1
            # Between hooks, only the open calls and the last to end are in any doubt.
            doubted = [row for row in profile["functions"]
                       if row["flags"] and row["name"][0] != "[" and "open" not in row["flags"]]
            assert call or len(doubted) <= 1
    assert min(seen["__cyg_profile_func_enter"], seen["__cyg_profile_func_exit"]) > 3000, seen
    assert seen["hooks"] > 40 and not call and not any(row["flags"] for row in profile["functions"]
                                                       if row["name"] == "leaf")


def test_every_halt_gives_the_rings_true_last_events(firmware):
    elf = firmware("halt_sweep.c", **options("m4", libc="none", config={"TRACE": 16}))
    names = names_in(elf)
    true, events, is_inside, longest = [], None, False, 0
    for _, _, what, rest in records_of(elf):
        if what == "call":
            call, argument = rest.split()
            is_inside, before = True, list(true)
            true = [] if call == "cysp_reset" else true
            if call.startswith("__cyg") and "cysp_stop" not in true:
                true.append((call.rsplit("_", 1)[1], names[int(argument) - 1]))
            elif call == "cysp_stop":
                true.append(call)
        elif what == "return":
            is_inside = False
        elif what in ("profile", "error"):
            assert what == "profile" or "starting, stopping, resetting" in rest
            events = None if what == "error" else [
                (event["kind"], event["name"]) for event in json.loads(rest).get("last_events", [])
                if event["kind"] in ("enter", "exit")]
        elif events is not None:
            options_now = [[e for e in history if e != "cysp_stop"]
                           for history in ([before, true] if is_inside else [true])]
            assert any(events == history[len(history) - len(events):] for history in options_now)
            assert is_inside or len(events) >= min(len(options_now[0]), 11)
            longest = max(longest, len(events))
    assert longest >= 15
