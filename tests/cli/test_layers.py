# SPDX-License-Identifier: MIT
"""The lint of include directions, with the real table of docs/design.md."""

import runpy

import pytest

from toolchain import ROOT

LAYERS = runpy.run_path(str(ROOT / "scripts/layers.py"))


def lines_found(name, text):
    return [number for number, _ in LAYERS["findings"](name, text, LAYERS["allowances"]())]


@pytest.mark.parametrize("name, line", [
    ("live/a.c", '#include "export/format.h"'),
    ("machine/chip/a.c", "#include <export/common/figures.h>"),
    ("export/tools/a.c", '#include "capture/capture.h"'),
    ("export/common/a.c", '#include "export/html/html.h"'),
    ("check/a.c", '#include "machine/machine.h"'),
    ("support/a.h", '#include "support/../profile/profile.h"'),
    ("diff/a.c", '#include "cli/cli.h"'),
    ("ram/a.c", 'printf("a");'),
    ("ram/a.c", "if (c == '\"') fputs(\"a\", stderr);"),
    ("ram/a.c", "exit(1);"),
])
def test_finds(name, line):
    assert lines_found(name, f"/* two\n * lines */\n{line}\n") == [3]


@pytest.mark.parametrize("name, line", [
    ("cli/a.c", '#include "export/format.h"\nexit(1);'),
    ("machine/chip/a.c", '#include "machine/state.h"\n#include "support/text.h"'),
    ("check/a.c", '#include "machine/timing/decode.h"\n#include <sys/stat.h>'),
    ("ram/a.c", 'fprintf(stream, "exit(1)"); /* stderr */ options->warn(ledger_exit(exit));'),
])
def test_allows(name, line):
    assert lines_found(name, line) == []


def test_a_new_folder_needs_a_row():
    assert lines_found("new/a.c", "") == [1]
