# SPDX-License-Identifier: MIT
"""The JPEG example prints the same, and runs the same instructions, in cycspan as in QEMU."""

import re

import pytest

import qemu
from qemu import by_function, functions_by_address
from toolchain import ROOT

JPEG = [ROOT / "examples/jpeg/main.c", ROOT / "examples/jpeg/stb.c"]
BUILDS = [
    ("m0", "gcc", "newlib", "-O2"),
    ("m3", "gcc", "newlib", "-O2"),
    ("m4f", "gcc", "newlib", "-O2"),
    ("m33", "gcc", "newlib", "-O2"),
    ("m7", "clang", "picolibc", "-O2"),
    ("m23", "gcc", "nano", "-Os"),
]


@pytest.fixture(scope="module")
def count_in_qemu(tmp_path_factory):
    """Gives the finished process, and how often the instruction at each address ran."""
    plugin = qemu.build_plugin(tmp_path_factory.mktemp("oracle"))
    return lambda elf, cpu: qemu.count(elf, cpu, plugin)


def test_the_plugin_counts_what_the_listing_says(firmware, count_in_qemu):
    source = r"""
    __attribute__((naked, noinline)) void loop(void)
    {
        __asm__("movs r0, #10; 1: subs r0, #1; it eq; moveq r1, r0; bne 1b; bx lr");
    }
    int main(void) { loop(); return 0; }
    """
    elf = firmware(source, cpu="m3")
    names = functions_by_address(elf)
    totals = by_function(count_in_qemu(elf, "m3")[1], sorted(names))
    assert {names[at]: runs for at, runs in totals.items()}["loop"] == 1 + 10 * 4 + 1


@pytest.mark.parametrize("cpu, compiler, libc, opt", BUILDS)
def test_jpeg_runs_as_in_qemu(firmware, cycspan, count_in_qemu, tmp_path, cpu, compiler, libc, opt):
    elf = firmware(*JPEG, cpu=cpu, compiler=compiler, libc=libc, opt=opt, memory=qemu.memory(cpu),
                   cflags=["-isystem/usr/include/stb"])
    done, counts = count_in_qemu(elf, cpu)
    assert done.returncode == 0
    assert re.findall(r"(?m)^(\w+) .* checksum \w{8}$", done.stdout) == ["drawn", "encoded",
                                                                         "decoded"]

    profile = cycspan.run(elf, "--console", tmp_path / "console")
    assert (tmp_path / "console").read_text() == done.stdout

    names = functions_by_address(elf)
    theirs = by_function(counts, sorted(names))
    ours = {row["address"] & ~1: row["self_instructions"] for row in profile["functions"]
            if row.get("self_instructions")}
    assert len(theirs) > 40
    assert {f"{names.get(at)} at {at:#x}": {"cycspan": ours.get(at), "QEMU": theirs.get(at)}
            for at in {*ours, *theirs} if ours.get(at) != theirs.get(at)} == {}
    assert profile["total"]["instructions"] == counts.total()
