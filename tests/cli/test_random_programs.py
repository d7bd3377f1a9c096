# SPDX-License-Identifier: MIT
"""A few dozen random programs. `scripts/random-programs` runs as many as are asked for."""

import dataclasses
from collections import Counter

import pytest

import qemu
from agree import configuration_of, examine, reduce
from programs import generate

# Three for each of the first nine configurations, whose cores other tests compile too.
JUMPING = [70, 141, 128, 115, 116, 33, 202, 161, 64]
THROWING = [28, 71, 16, 31, 4, 89, 146, 273, 400]
SEEDS = [
    *JUMPING, *THROWING, 0, 1, 2, 3, 18, 5, 6, 7, 8,
    169,  # its unwinding outlasts a period of SysTick, which is its clock
    272,  # a jump leaves inlined calls, in a function that has no hooks of its own
    346,  # a jump leaves the outermost instrumented call of a handler
]


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    return qemu.build_plugin(tmp_path_factory.mktemp("oracle"))


@pytest.mark.parametrize("seed", SEEDS)
def test_all_counts_agree(tmp_path, plugin, seed):
    totals = Counter()
    assert examine(tmp_path, generate(seed), configuration_of(seed), plugin, totals) == []
    assert totals["calls"] and totals["interrupts"]
    assert totals["longjmps"] or seed not in JUMPING
    assert totals["throws"] or seed not in THROWING


def test_a_planted_disagreement_is_found_and_reduced(tmp_path, plugin):
    text = """#include "random.h"
WHOLE uint32_t f0(struct run *run, uint32_t depth)
{ COUNT(0);
  WORK(3);
  COUNT(0);
return depth; }
CYSP_NO_INSTRUMENT void SysTick_Handler(void) { count_tick(1); }
CYSP_NO_INSTRUMENT int main(void) { begin(0, 100000); launch(THREAD, f0, 1, 1); return end(1, 1); }
"""
    program = dataclasses.replace(generate(0), text=text, suffix=".c", kinds=["WHOLE"])
    assert examine(tmp_path, program, "m4", plugin, Counter()) == [
        f"{what} of f0: 1, not 2" for what in ("the core's calls", "the machine's calls",
                                               "the core's calls in QEMU", "QEMU's entries")]
    assert reduce(tmp_path, program, "m4", plugin).text == text.replace("  WORK(3);\n", "")
    silent = dataclasses.replace(program, text=text.replace("end(1, 1)", "finish(), 0"))
    assert examine(tmp_path, silent, "m4", plugin, Counter()) == [
        "the program did not print its counts"]
