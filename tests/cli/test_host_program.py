# SPDX-License-Identifier: MIT
"""A user's own host program links the core and the simulator, and profiles itself."""

import readers
from toolchain import ROOT, tool


def test_the_report_names_and_counts_its_functions(cycspan, tmp_path):
    flags = ["-g", f"-I{ROOT}/core/include", f"-I{ROOT}/hal_sim/include"]
    main, program, log = tmp_path / "main.o", tmp_path / "program", tmp_path / "capture.log"
    sources = [path for folder in ["core/src", "core/host", "hal_sim/src"]
               for path in (ROOT / folder).glob("*.c")]
    tool("gcc", "-O2", *flags, "-finstrument-functions", "-c", ROOT / "examples/host/main.c",
         "-o", main)
    tool("gcc", *flags, main, *sources, "-o", program)
    log.write_text(tool(program))

    profile = cycspan.report(log, "--elf", program)
    row = profile.function("fibonacci")
    assert row["calls"] == 2 * 987 - 1  # twice the 16th Fibonacci number, less one
    assert (profile["losses"], profile["cpu"]) == ({}, "host")
    # In real time the hooks' cost varies by more than so short a function takes.
    assert row["flags"] == ([] if row["self_cycles"] else ["lower_bound"])

    cycspan("report", log, "--elf", program, "-o", tmp_path / "gmon.out")
    assert readers.gprof(tmp_path / "gmon.out", program, prefix="").own == {
        row["name"]: row["self_cycles"] for row in profile["functions"]
        if row["address"] and row["self_cycles"]}
