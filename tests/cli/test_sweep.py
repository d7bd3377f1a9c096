# SPDX-License-Identifier: MIT
"""A seeded share of the sweep. `scripts/sweep` runs all of it."""

import re

import pytest

from sweep import Plan, Result, build_scene, core_instructions, sweep, sweep_scene
from toolchain import tool


@pytest.mark.parametrize("cpu", ["m0", "m4"])
def test_strikes_leave_every_number_right_or_flagged(tmp_path, cpu):
    result = sweep(tmp_path, cpu, ["functions"], Plan(["interrupt", "switch"], share=0.1))
    assert not result.faults and result.runs.total() > 100


@pytest.mark.parametrize("cpu", ["m0", "m4"])
def test_the_sweep_fails_when_the_core_does_not_mask(tmp_path, cpu):
    elf = build_scene(tmp_path, "functions", cpu)
    offset = re.search(r"LOAD +(\w+) 0x0+ ", tool("arm-none-eabi-readelf", "-l", elf))[1]
    code = bytearray(elf.read_bytes())
    cpsid, nop = b"\x72\xb6", b"\x00\xbf"
    for address in core_instructions(elf):
        at = int(offset, 16) + address
        code[at:at + 2] = nop if code[at:at + 2] == cpsid else code[at:at + 2]
    elf.write_bytes(code)
    result = Result()
    sweep_scene(elf, "functions", cpu, Plan(["interrupt"], share=0.02), result)
    assert not any(" calm " in fault for fault in result.faults)  # so the strikes are the cause
    assert sum("should be equal" in fault for fault in result.faults) >= 3
