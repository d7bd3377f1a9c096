# SPDX-License-Identifier: MIT
"""The reach of the sweep, and a seeded share of its strikes. `scripts/sweep` makes them all."""

import functools
import re

import pytest

import strikes
from sweep import (CPUS, SCENES, Plan, Result, build_scene, core_instructions, faults_in, sweep,
                   sweep_scene, unreached_functions)
from toolchain import tool

CPSID, NOP = b"\x72\xb6", b"\x00\xbf"


class Staged:
    def __init__(self, folder, name):
        """`name` is a scene's, and may be followed by a core's."""
        scene, _, cpu = name.partition(" ")
        self.scene, self.cpu = SCENES[scene], cpu or SCENES[scene].cpus[-1]
        self.elf = build_scene(folder, scene, self.cpu)
        self.boundaries = strikes.trace(self.elf, self.cpu)
        self.names = core_instructions(self.elf)

    def runs_of(self, function, kind):
        """For each of its instructions, the places at which a strike is taken."""
        places = strikes.landings(self.boundaries, kind)
        return [places[address] for address, (name, _) in self.names.items()
                if name.split(":")[1].split(".")[0] == function and address in places]

    def faults(self, places, kind):
        *outcomes, calm = strikes.strike(self.elf, self.cpu, [(at, kind) for at in places])
        assert outcomes
        return [fault for o in outcomes for fault in faults_in(o, calm, self.scene)]


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    return functools.cache(lambda scene: Staged(tmp_path_factory.mktemp("sweep"), scene))


def test_a_share_of_strikes_leaves_every_number_right_or_flagged(tmp_path):
    results = [sweep(tmp_path, cpu, list(SCENES), Plan(share=0.004, seed=1)) for cpu in CPUS]
    assert [fault for result in results for fault in result.faults] == []
    assert unreached_functions(results) == set()
    assert all(result.runs[kind] for result in results for kind in strikes.KINDS)


# Where strikes have found faults. Every few instructions are struck, in their first and last run.
@pytest.mark.parametrize("scene, kind, function, step", [
    ("trace", "nmi", "use_free_ring", 2),
    ("trace", "nmi", "__cyg_profile_func_enter", 1),
    ("functions", "nmi", "cysp_set_clock", 6),
    ("functions", "nmi", "cysp_table_clear", 3),
    ("functions", "nmi", "cysp_pause", 4),
    ("counts", "reset", "cysp_dump_format", 8),
    ("counters", "nmi", "cysp_counter_end_called", 2),
    ("counters", "nmi", "mark_now", 6),
    ("counters", "nmi", "cysp_counter_apply", 4),
    ("counters", "nmi", "change_clock", 3),
    ("counters m0", "nmi", "cysp_counter_count_called", 1),
    ("counters", "stop", "cysp_stop", 1),
    ("limits", "dump", "cysp_reset", 1),
    ("limits", "reset", "cysp_missed_unprivileged", 1),
    ("events", "stop", "cysp_stop", 1),
    ("arcs", "reset", "cysp_start", 1),
    ("snapshot_events", "stop", "cysp_set_clock", 1),
    ("operators", "switch", "cysp_start", 1),
    ("operators m0", "stop", "cysp_clock_start", 2),
    ("operators", "stop", "cysp_operator_begin", 1),
    ("operators", "interrupt", "cysp_operators_open", 1),
])
def test_a_strike_where_one_has_found_a_fault(staged, scene, kind, function, step):
    runs = staged(scene).runs_of(function, kind)
    assert staged(scene).faults({each[run] for each in runs[::step] for run in (0, -1)}, kind) == []


# These faults depend on which calls are open, so a function's first 50 calls are each struck.
@pytest.mark.parametrize("scene, kind, function", [
    ("events", "nmi", "cysp_extras_pause"),
    ("functions", "dump", "admit_with_care"),
    ("limits", "dump", "exit_with_care"),
    ("limits", "reset", "drop_stale_calls"),
    ("limits", "reset", "cysp_profiler_read_row"),
])
def test_a_strike_in_each_call_of_a_function(staged, scene, kind, function):
    assert staged(scene).faults(staged(scene).runs_of(function, kind)[0][:50], kind) == []


@pytest.mark.parametrize("kind", ["reset", "dump"])
def test_a_strike_just_after_an_inlined_count(staged, kind):
    scene = staged("counters")
    sites = re.findall(r"(?m)^(\w+) t \$t\.cysp\.count\.",
                       tool("arm-none-eabi-nm", "--special-syms", scene.elf))
    places = strikes.landings(scene.boundaries, kind)
    assert scene.faults({at for site in sites for at in places.get(int(site, 16), [])[:3]},
                        kind) == []


@pytest.mark.parametrize("cpu", ["m0", "m4"])
def test_the_sweep_fails_when_the_core_does_not_mask(tmp_path, cpu):
    elf = build_scene(tmp_path, "functions", cpu)
    offset = re.search(r"LOAD +(\w+) 0x0+ ", tool("arm-none-eabi-readelf", "-l", elf))[1]
    code = bytearray(elf.read_bytes())
    for address in core_instructions(elf):
        at = int(offset, 16) + address
        code[at:at + 2] = NOP if code[at:at + 2] == CPSID else code[at:at + 2]
    elf.write_bytes(code)
    result = Result()
    sweep_scene(elf, "functions", cpu, Plan(["interrupt"], share=0.02), result)
    assert not any(" calm " in fault for fault in result.faults)  # so the strikes are the cause
    assert sum("should be equal" in fault for fault in result.faults) >= 3
