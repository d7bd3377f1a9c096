# SPDX-License-Identifier: MIT
"""The reach of the sweep, and a seeded share of its strikes. `scripts/sweep` makes them all."""

import re

import pytest

import strikes
from sweep import (CPUS, SCENES, Plan, Result, build_scene, core_instructions, faults_in, sweep,
                   sweep_scene, unreached_functions)
from toolchain import tool

CPSID, NOP = b"\x72\xb6", b"\x00\xbf"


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
    ("counters", "nmi", "cysp_counter_end_called", 2),
    ("counters", "nmi", "mark_now", 6),
    ("counters", "nmi", "cysp_counter_apply", 4),
    ("counters", "nmi", "change_clock", 3),
    ("counters", "stop", "cysp_stop", 1),
    ("operators", "switch", "cysp_start", 1),
    ("operators", "stop", "cysp_operator_begin", 1),
    ("operators", "interrupt", "cysp_operators_open", 1),
])
def test_a_strike_where_one_has_found_a_fault(tmp_path, scene, kind, function, step):
    elf = build_scene(tmp_path, scene, "m4")
    places = strikes.landings(strikes.trace(elf, "m4"), kind)
    addresses = [address for address, (name, _) in core_instructions(elf).items()
                 if name.split(":")[1].split(".")[0] == function and address in places]
    chosen = {(places[address][run], kind) for address in addresses[::step] for run in (0, -1)}
    *outcomes, calm = strikes.strike(elf, "m4", chosen)
    assert outcomes
    assert [fault for o in outcomes for fault in faults_in(o, calm, SCENES[scene])] == []


def test_an_nmi_between_the_readings_of_the_clock_and_the_events(tmp_path):
    elf = build_scene(tmp_path, "events", "m55")
    (address,) = (address for address, at in core_instructions(elf).items()
                  if at == ("cysp_extras.c:cysp_extras_pause", 0))
    places = strikes.landings(strikes.trace(elf, "m55"), "nmi")[address]
    *outcomes, calm = strikes.strike(elf, "m55", [(at, "nmi") for at in places[:40]])
    assert len(outcomes) == 40
    assert [fault for o in outcomes for fault in faults_in(o, calm, SCENES["events"])] == []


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
