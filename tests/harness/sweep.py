# SPDX-License-Identifier: MIT
"""Strikes every instruction of the core with each kind of exception, and judges what comes of it.

docs/accuracy.md describes the sweep. `scripts/sweep --help` lists its options.
"""

import argparse
import hashlib
import os
import random
import re
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import strikes
from strikes import KINDS, Boundary, Outcome
from toolchain import Options, Source, build, tool

SMALL = {"FUNCTIONS": 16, "DEPTH": 6, "CONTEXTS": 4, "CALL_COUNTS": 8, "COUNTERS": 6, "SAMPLES": 16}
CPUS = ["m4", "m0", "m55"]
HOOKS = "-finstrument-functions"
CORE_FILE = re.compile("/core/(src|include|adapters)/")
HARMLESS = ("", "interrupt", "switch", "dump")
REPEATED_SHARE = 0.02
STRIKE_CYCLES = 40000  # at least, in the trace scene

Instruction = tuple[str, int]  # "file:function", and the offset in it


def flags_of(dump: Any) -> set[str]:
    rows = (row for kind in ("functions", "counters", "snapshots") for row in dump.get(kind, []))
    return {flag for row in rows for flag in row.get("flags", [])} - {"open"}


def own_count_holds(outcome: Outcome, shown: int, is_lower_bound: bool = False) -> Iterator[str]:
    sure, most = sum(outcome.own[1:3]), sum(outcome.own[1:5])
    if shown > most or (shown < sure and not is_lower_bound):
        yield f"the core counted {shown}, and the firmware from {sure} to {most}"


def check_functions(outcome: Outcome, calm: Outcome) -> Iterator[str]:
    """`verify` takes the calibration on trust."""
    cost, usual = (o.dumps[-1]["statistics"].get("hook_pair_cycles", 0) for o in (outcome, calm))
    if abs(cost - usual) > max(1, usual // 20):
        yield f"a pair of hooks was calibrated at {cost}, not {usual}"


def check_counters(outcome: Outcome, _: Outcome) -> Iterator[str]:
    (row,) = (row for row in outcome.dumps[-1]["counters"] if row["name"] == "events")
    yield from own_count_holds(outcome, row["events"], "lower_bound" in row["flags"])


def check_samples(outcome: Outcome, _: Outcome) -> Iterator[str]:
    figures = outcome.dumps[-1]["statistics"]
    yield from own_count_holds(outcome, figures.get("samples_taken", figures["samples"]))
    sampled = {row["name"] for row in outcome.dumps[-1]["functions"]}
    if not sampled <= {"sample", "sample_in_handler"}:
        yield f"samples fell in {sampled}"


def check_trace(outcome: Outcome, _: Outcome) -> Iterator[str]:
    yield from own_count_holds(outcome, outcome.dumps[-1].get("loop", {}).get("count", 0))
    for dump in (dump for dump in outcome.dumps if "loop" in dump):
        rows = {row["name"]: row for row in dump["functions"] if row["name"][0] != "["}
        if sum(row["self_cycles"] for row in dump["functions"]) != dump["total"]["cycles"]:
            yield "the rows do not add up"
        for name, calls in {"branch": 1, "leaf": 2}.items():
            if not flags_of(dump) and rows.get(name, {}).get("calls") != calls:
                yield f"{name} has not {calls} calls, but the row {rows.get(name)}"
        for name, row in rows.items():
            is_strikes = name == "slow" or (name == "scene_intrude" and outcome.kind == "dump")
            if not is_strikes and not row["flags"] and row["self_cycles"] >= STRIKE_CYCLES:
                yield f"{name} has the strike's time: {row['self_cycles']} cycles"


def check_nothing_more(_outcome: Outcome, _calm: Outcome) -> Iterator[str]:
    yield from ()


@dataclass(frozen=True)
class Scene:
    file: str
    flags: Sequence[str] = ()
    check: Callable[[Outcome, Outcome], Iterator[str]] = check_nothing_more
    config: Mapping[str, int] = field(default_factory=dict)
    cpus: Sequence[str] = ("m0", "m4")
    is_verified: bool = True
    # If it is not None, an interrupt or a task switch may cause no other loss, and no flag.
    losses: Sequence[str] | None = ()
    ldflags: Sequence[str] = ()


PG = ["-pg", *(f"-ffixed-r{number}" for number in range(8, 12))]
EVENTS = {"EVENTS": 3, "CHAIN_EVENTS": 0, "EVENT_TOTALS": 1, "CALL_DETAILS": 1, "ARCS": 16}
WALL = {"WALL_CLOCK": 1, "SKIP_HANDLERS": 1}
M55 = ["m55"]
SCENES = {
    "functions": Scene("functions.c", [HOOKS], check_functions),
    "limits": Scene("limits.c", [HOOKS], check_functions, losses=None),
    "systick": Scene("functions.c", [HOOKS, "-DON_SYSTICK"], check_functions, losses=None),
    "timer": Scene("functions.c", [HOOKS, "-DON_TIMER"], losses=None),
    "counts": Scene("counts.c", PG, losses=None, ldflags=["-Wl,--build-id=none"]),
    "counters": Scene("counters.c", check=check_counters, losses=None),
    "operators": Scene("operators.c",
                       losses=[f"operator_{what}_full" for what in ("log", "rows", "tags")]),
    "snapshots": Scene("snapshots.c", losses=None),
    "samples": Scene("samples.c", check=check_samples, is_verified=False, losses=None),
    "trace": Scene("trace.c", [HOOKS], check_trace, {"TRACE": 32}, is_verified=False),
    # What only a PMU, or a setting, brings in.
    "events": Scene("functions.c", [HOOKS], check_functions, EVENTS, M55, losses=None),
    "arcs": Scene("counts.c", PG, config=EVENTS, cpus=M55, losses=None),
    "wall": Scene("functions.c", [HOOKS, "-DON_TIMER"], config=WALL, cpus=M55, losses=None),
    "operator_events": Scene("operators.c", config=EVENTS, cpus=M55, losses=None),
    "snapshot_events": Scene("snapshots.c", config=EVENTS, cpus=M55, losses=None),
}


def build_scene(folder: Path, name: str, cpu: str, ldflags: Sequence[str] = ()) -> Path:
    scene = SCENES[name]
    source = Source(f'#include "sweep/{scene.file}"\n', flags=scene.flags)
    options = Options(cpu=cpu, core=True, config={**SMALL, **scene.config},
                      ldflags=[*scene.ldflags, *ldflags])
    return build(folder / f"{name}-{cpu}.elf", ["sweep/stage.c", source], options)


def core_instructions(elf: Path) -> dict[int, Instruction]:
    """By address, from binutils. Data and NOPs, which are padding, are left out."""
    table = tool("arm-none-eabi-nm", "-lS", elf)
    listing = tool("arm-none-eabi-objdump", "-d", "--no-show-raw-insn", elf)
    symbols = re.findall(r"(?m)^(\w+) (\w+) [tTW] (\S+)\t(\S+):", table)
    listed = re.findall(r"(?m)^ +(\w+):\t(?!\.|nop)", listing)
    addresses = {int(address, 16) for address in listed}
    return {int(start, 16) + offset: (f"{Path(path).name}:{name}", offset)
            for start, size, name, path in symbols if CORE_FILE.search(path)
            for offset in range(0, int(size, 16), 2) if int(start, 16) + offset in addresses}


def faults_in(outcome: Outcome, calm: Outcome, scene: Scene) -> list[str]:
    # A dump that another overtakes is cut short, and says so.
    wrong = [text for text in outcome.wrong
             if outcome.kind != "dump" or "only the middle of that dump" not in text]
    if wrong or (scene.is_verified and not outcome.is_verified):
        return wrong or ["nothing was verified"]
    faults = list(scene.check(outcome, calm))
    # What begins while the core is not counting may well be flagged.
    last = outcome.dumps[-1]
    if scene.losses is not None and outcome.kind in HARMLESS and not outcome.own[0]:
        if set(last["losses"]) - set(scene.losses) or flags_of(last):
            faults.append(f"needless losses or flags: {last['losses']} {flags_of(last)}")
    return faults


@dataclass
class Result:
    """Of one core. `reached` is what some scene runs, and `struck` what a request came before."""

    listed: set[Instruction] = field(default_factory=set)
    reached: set[Instruction] = field(default_factory=set)
    struck: dict[str, set[Instruction]] = field(default_factory=lambda: defaultdict(set))
    runs: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def unreached_functions(results: Sequence[Result]) -> set[str]:
    """Those that run on none of the cores. A compiler's copy, such as f.part.0, is its function."""
    def functions(instructions: set[Instruction]) -> set[str]:
        return {name.split(":")[1].split(".")[0] + " in " + name.split(":")[0]
                for name, _ in instructions}

    return (functions({at for result in results for at in result.listed})
            - functions({at for result in results for at in result.reached}))


@dataclass(frozen=True)
class Plan:
    kinds: Sequence[str] = tuple(KINDS)
    visits: int = 1
    share: float = 1
    seed: int = 0


def is_in_share(at: Boundary, salt: str, share: float) -> bool:
    digest = hashlib.blake2s(f"{salt} {at.number}".encode(), digest_size=4).digest()
    return int.from_bytes(digest, "little") < share * 2**32


def choose(boundaries: Sequence[Boundary], names: Mapping[int, Instruction], plan: Plan,
           result: Result) -> set[tuple[Boundary, str]]:
    chosen: set[tuple[Boundary, str]] = set()
    for kind in plan.kinds:
        dice = random.Random(f"{plan.seed} {kind} {len(boundaries)}")
        for address, places in strikes.landings(boundaries, kind).items():
            # Whatever is masked shares one landing, so a share of addresses would favour those.
            wanted = [dice.choice(places) if plan.seed else places[0]]
            wanted += dice.sample(places, min(len(places), plan.visits - 1))
            wanted = [at for at in wanted if is_in_share(at, f"{plan.seed} {kind}", plan.share)]
            is_repeat = names.get(address) in result.struck[kind]  # another scene has had it
            if is_repeat and plan.visits == 1 and dice.random() > REPEATED_SHARE:
                continue
            chosen |= {(at, kind) for at in wanted}
            if wanted and address in names:
                result.struck[kind].add(names[address])
    return chosen


def sweep_scene(elf: Path, name: str, cpu: str, plan: Plan, result: Result, jobs: int = 1) -> None:
    names = core_instructions(elf)
    boundaries = strikes.trace(elf, cpu)
    result.reached |= {names[at.address] for at in boundaries if at.address in names}
    chosen = list(choose(boundaries, names, plan, result))
    parts = max(jobs, len(chosen) // 1000) if plan.kinds else 0  # each must fit in memory

    def run(part: int) -> list[str]:
        *outcomes, calm = strikes.strike(elf, cpu, chosen[part::parts])
        return [f"{name} {cpu} {o.kind or 'calm'} {o.number} at "
                f"{'%s+%d' % names[o.address] if o.address in names else hex(o.address)}: "
                + "; ".join(faults[:3])
                for o in [*outcomes, *([] if part else [calm])]
                if (faults := faults_in(o, calm, SCENES[name]))]

    with ThreadPoolExecutor(jobs) as pool:
        for faults in pool.map(run, range(parts)):
            print("".join(f"{fault}\n" for fault in faults), end="", flush=True)
            result.faults += faults
    result.runs.update(kind for _, kind in chosen)


def sweep(folder: Path, cpu: str, scenes: Sequence[str], plan: Plan, jobs: int = 1) -> Result:
    result = Result()
    listed = []
    for name in (name for name in scenes if cpu in SCENES[name].cpus):
        if SCENES[name].config not in listed:
            listed.append(SCENES[name].config)
            whole = build_scene(folder, name, cpu, ["-Wl,--no-gc-sections"])
            result.listed |= set(core_instructions(whole).values())
        sweep_scene(build_scene(folder, name, cpu), name, cpu, plan, result, jobs)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/sweep", description=__doc__.splitlines()[0])
    parser.add_argument("--cpus", nargs="+", default=CPUS)
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=list(SCENES))
    parser.add_argument("--kinds", nargs="*", choices=KINDS, default=list(KINDS))
    parser.add_argument("--visits", type=int, default=1, help="runs of an instruction to strike")
    parser.add_argument("--share", type=float, default=1, help="of the strikes to make")
    parser.add_argument("--seed", type=int, default=0, help="0 takes each instruction's first run")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=Path, help="a folder for the ELF files")
    given = parser.parse_args()
    plan, results = Plan(given.kinds, given.visits, given.share, given.seed), []
    for cpu in given.cpus:
        with tempfile.TemporaryDirectory() as scratch:
            result = sweep(given.keep or Path(scratch), cpu, given.scenes, plan, given.jobs)
        results.append(result)
        print(f"{cpu}: {len(result.faults)} faults. The scenes run {len(result.reached):,} of the "
              f"core's {len(result.listed):,} instructions.")
        for kind in plan.kinds:
            print(f"  {kind}: before {len(result.struck[kind]):,} of them, in "
                  f"{result.runs[kind]:,} runs", flush=True)
    is_whole = given.scenes == list(SCENES) and given.cpus == CPUS
    unreached = sorted(unreached_functions(results)) if is_whole else []
    print("".join(f"never reached: {name}\n" for name in unreached), end="")
    return int(any(result.faults for result in results) or bool(unreached))


if __name__ == "__main__":
    sys.exit(main())
