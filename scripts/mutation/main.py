# SPDX-License-Identifier: MIT
"""Judges a seeded sample of the core's mutants by the tests. Start it with scripts/mutate."""

import argparse
import functools
import hashlib
import math
import random
import re
import sys
from collections import Counter
from contextlib import nullcontext

from mutants import Mutant, mutants_of
from suites import BUILD, Fuzzer, Suite, Unit, cortex_m_units, passes, unit_suites
from toolchain import ROOT, BuildError, tool

TARGET_PERCENT = 90
INVALID, SAME, CAUGHT, ALIVE = "does not compile", "same code", "caught", "survived"
RESULTS = BUILD / "mutants.txt"

# Which slower tests judge what the unit suites let through. The first match of the path counts.
STACK = ["fuzz_stack", "fuzz_stack_events", "fuzz_stack_narrow"]
SLOWER_TESTS = {
    r"counter|stats": ["fuzz_counters", "test_counters"],
    r"operator": ["fuzz_operators", "test_operators"],
    r"mcount|call_counts": ["test_call_counts"],
    r"trace|choice": ["fuzz_ring", "test_trace", "test_memory_halts"],
    r"sampling": ["test_sampling"],
    r"snapshot|_hw|hw\.h|dwt|pmu|\.def": ["fuzz_stack_events", "test_snapshots"],
    r"handlers|port\.h": ["test_rtos"],
    r"dump_code": ["test_capture_identity"],
    r"dump": ["test_capture_identity", "test_transport"],
    r"print": ["fuzz_counters", "test_counters"],
    r"table": ["fuzz_table"],
    r"header|format": ["test_capture_identity", "test_memory"],
    r"session": [*STACK, "test_memory_halts"],
    r"clock|timers|rates": ["fuzz_widening", *STACK, "test_core_clocks"],
    r"": [*STACK, "test_core_calls", "test_core_contexts", "test_memory_halts"],
}
QUICK, OPTIMISED = "-O0 -fno-sanitize=all", "-O2 -fno-sanitize=all"


@functools.cache
def original(unit: Unit, flags: str) -> bytes:
    return hashlib.sha256(unit.compile(flags)).digest()


def changed(mutant: Mutant, unit: Unit, flags: str) -> bytes | None:
    """The mutant's object code, if it differs."""
    if mutant.file not in unit.inputs:
        return None
    with mutant.applied():
        code = unit.compile(flags)
    return None if hashlib.sha256(code).digest() == original(unit, flags) else code


def judge_by_unit_suites(mutant: Mutant, suites: list[Suite]) -> str:
    """Begins with the suites that have caught most in this file, and then the quickest."""
    quickly = functools.cache(lambda unit: changed(mutant, unit, "-O0"))
    try:
        for suite in sorted(suites, key=lambda suite: -suite.catches[mutant.file]):
            objects = {name: code for name, unit in suite.units.items() if (code := quickly(unit))}
            if objects and not suite.passes_with(objects):
                suite.catches[mutant.file] += 1
                return CAUGHT
        units = dict.fromkeys(unit for suite in suites for unit in suite.units.values())
        candidates = [*filter(quickly, units), *cortex_m_units()]
        return ALIVE if any(changed(mutant, unit, OPTIMISED) for unit in candidates) else SAME
    except BuildError:
        return INVALID


fuzzer = functools.cache(Fuzzer)


def slower_test_passes(name: str, mutant: Mutant | None) -> bool:
    """A fuzzer is linked with the objects that differ. A test of the command builds firmware."""
    units = {}
    if mutant and name.startswith("fuzz_"):
        units = {made: unit for made, unit in fuzzer(name).units.items()
                 if changed(mutant, unit, QUICK)}
        if not units:
            return True
    with mutant.applied() if mutant else nullcontext():
        if name.startswith("fuzz_"):
            return fuzzer(name).passes_with({made: units[made].compile("") for made in units})
        return passes(["env", "PYTEST_ADDOPTS=-x", "meson", "test", "--no-rebuild",
                       "--timeout-multiplier=0", name], 60)


@functools.cache
def require_to_pass(name: str) -> None:
    if not slower_test_passes(name, None):
        sys.exit(f"mutate: {name} fails with no mutant; run it with meson test -C {BUILD}")


def judge_by_slower_tests(mutant: Mutant, prefix: str) -> str:
    for name in next(names for path, names in SLOWER_TESTS.items() if re.search(path, mutant.file)):
        if name.startswith(prefix) and not slower_test_passes(name, mutant):
            require_to_pass(name)
            print(f"{name} caught {mutant.name}", flush=True)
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


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    z = 1.96
    middle = successes + z * z / 2
    spread = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4)
    return (middle - spread) / (trials + z * z), (middle + spread) / (trials + z * z)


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
        low, high = wilson_interval(count[CAUGHT], max(total, 1))
        print(f"Caught {count[CAUGHT] / max(total, 1):.1%} of the {total:,} that {kind} "
              f"({low:.1%} to {high:.1%}, at 95% confidence)")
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
        record(mutant, judge_by_unit_suites(mutant, suites))
    if not options.unit:
        tool("ninja", "-C", BUILD, "host/cycspan", "tests/cli/halts")
        for prefix in "fuzz_", "test_":
            for mutant in [mutant for mutant in mutants if fates[mutant] == ALIVE]:
                record(mutant, judge_by_slower_tests(mutant, prefix))
    return 0 if summarise(fates) else 1


if __name__ == "__main__":
    sys.exit(main())
