# SPDX-License-Identifier: MIT
"""Judges a seeded sample of the core's mutants by the tests. Start it with scripts/mutate."""

import argparse
import functools
import hashlib
import random
import re
import sys
from collections import Counter

from mutants import Mutant, mutants_of
from suites import BUILD, Suite, Unit, cortex_m_units, host_units, passes, unit_suites
from toolchain import ROOT, BuildError, tool

TARGET_PERCENT = 90
INVALID, SAME, CAUGHT, ALIVE = "does not compile", "same code", "caught", "survived"
RESULTS = BUILD / "mutants.txt"

# Which slower tests judge what the unit suites let through. The first match of the path counts.
SLOWER_TESTS = {
    r"counter|stats": ["fuzz_counters", "test_counters"],
    r"operator": ["fuzz_operators", "test_operators"],
    r"mcount|call_counts": ["test_call_counts"],
    r"trace|choice": ["fuzz_ring", "test_trace"],
    r"sampling": ["test_sampling"],
    r"snapshot|_hw|hw\.h|dwt|\.def": ["test_snapshots"],
    r"handlers": ["test_rtos"],
    r"dump_code": ["test_capture_identity"],
    r"dump": ["test_capture_identity", "test_transport"],
    r"header|format|session": ["test_capture_identity", "test_memory"],
    r"clock|timers": ["fuzz_widening"],
    r"": ["fuzz_stack", "fuzz_stack_events", "fuzz_stack_narrow", "test_core_contexts"],
}


@functools.cache
def original(unit: Unit, level: str) -> bytes:
    return hashlib.sha256(unit.compile(level)).digest()


def changed(mutant: Mutant, unit: Unit, level: str) -> bytes | None:
    """The mutant's object code, if it differs."""
    if mutant.file not in unit.inputs:
        return None
    with mutant.applied():
        code = unit.compile(level)
    return None if hashlib.sha256(code).digest() == original(unit, level) else code


def judge_on_host(mutant: Mutant, suites: list[Suite]) -> str:
    """Begins with the suites that have caught most in this file, and then the quickest."""
    quickly = functools.cache(lambda unit: changed(mutant, unit, "-O0"))
    try:
        for suite in sorted(suites, key=lambda suite: -suite.catches[mutant.file]):
            objects = {name: code for name, unit in suite.units.items() if (code := quickly(unit))}
            if objects and not suite.passes_with(objects):
                suite.catches[mutant.file] += 1
                return CAUGHT
        units = [*filter(quickly, host_units().values()), *cortex_m_units()]
        return ALIVE if any(changed(mutant, unit, "-O2") for unit in units) else SAME
    except BuildError:
        return INVALID


def slower_test_passes(name: str) -> bool:
    """A fuzzer holds the core, and a test of the command builds its firmware for itself."""
    if name.startswith("fuzz_") and not passes(["ninja", f"fuzz/{name}"], 60):
        return True
    return passes(["env", "PYTEST_ADDOPTS=-x", "meson", "test", "--no-rebuild",
                   "--timeout-multiplier=0", name], 60)


@functools.cache
def require_to_pass(name: str) -> None:
    if not slower_test_passes(name):
        sys.exit(f"mutate: {name} fails with no mutant; see {BUILD}/meson-logs/testlog.txt")


def judge_by_slower_tests(mutant: Mutant) -> str:
    for name in next(names for path, names in SLOWER_TESTS.items() if re.search(path, mutant.file)):
        require_to_pass(name)
        with mutant.applied():
            if not slower_test_passes(name):
                return CAUGHT
    return ALIVE


def choose(options: argparse.Namespace) -> list[Mutant]:
    paths = sorted(path for folder in ("src", "include")
                   for path in (ROOT / "core" / folder).rglob("*")
                   if path.suffix in {".c", ".h", ".def"} and re.search(options.files, path.name))
    mutants = [mutant for path in paths for mutant in mutants_of(path)]
    print(f"{len(mutants):,} mutants in {len(paths)} files", flush=True)
    if options.again:
        alive = set(re.findall(rf"^{ALIVE} at \d+ of (.*)", RESULTS.read_text(), re.MULTILINE))
        mutants = [mutant for mutant in mutants if mutant.name in alive]
    return random.Random(options.seed).sample(mutants, min(options.count, len(mutants)))


def summarise(fates: dict[Mutant, str]) -> bool:
    labels = (ROOT / "tests/equivalent_mutants.txt").read_text().splitlines()
    alive = [mutant for mutant, fate in fates.items() if fate == ALIVE]
    unexplained = [mutant for mutant in alive if mutant.name not in labels]
    for mutant in sorted(unexplained, key=lambda mutant: (mutant.file, mutant.start)):
        print(f"{mutant.file}:{mutant.line}: {mutant.shown}")
    count = Counter(fates.values())
    print(", ".join(f"{fate}: {count[fate]:,}" for fate in (INVALID, SAME, CAUGHT, ALIVE)))
    for kind, left in (("change the object code", alive), ("are not labelled equivalent",
                                                           unexplained)):
        total = count[CAUGHT] + len(left)
        print(f"Caught {count[CAUGHT] / max(total, 1):.1%} of the {total:,} that {kind}")
    return 100 * count[CAUGHT] >= TARGET_PERCENT * (count[CAUGHT] + len(unexplained))


def main() -> int:
    parser = argparse.ArgumentParser("scripts/mutate", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=400, help="the size of the sample")
    parser.add_argument("--files", default="", help="a regular expression for the files' names")
    parser.add_argument("--again", action="store_true", help="only the last run's survivors")
    parser.add_argument("--unit", action="store_true", help="judge by the unit suites alone")
    options = parser.parse_args()
    mutants, suites = choose(options), unit_suites()
    fates: dict[Mutant, str] = {}

    def record(mutant: Mutant, fate: str) -> None:
        fates[mutant] = fate
        RESULTS.write_text("".join(f"{end} at {each.line} of {each.name}\n"
                                   for each, end in fates.items()))

    for mutant in mutants:
        record(mutant, judge_on_host(mutant, suites))
    if not options.unit:  # afterwards, as it rebuilds libraries that the suites link
        tool("ninja", "-C", BUILD, "host/cycspan", "tests/cli/halts")
    for mutant in mutants:
        if fates[mutant] == ALIVE and not options.unit:
            record(mutant, judge_by_slower_tests(mutant))
    return 0 if summarise(fates) else 1


if __name__ == "__main__":
    sys.exit(main())
