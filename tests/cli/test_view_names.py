# SPDX-License-Identifier: MIT
"""Which functions a typed name chooses for a view, and how long names are shown."""

import json
import re

import pytest

from pages import flat, function, save
from terminal import on_terminal
from toolchain import Source, tool

# GCC inlines the test at the start of `work`, and calls the rest as work.part.0.
SPLIT = """#include "board.h"
    volatile int sink;
    #define STEP sink += i * x; sink /= i + 1; board_print("");
    static int work(int x) {
        if (x == 0) return 0;
        for (int i = 0; i < x; i++) { STEP STEP STEP STEP }
        return sink;
    }
    static inline void tiny(void) { sink++; }
    __attribute__((noipa)) int a(int x) { return work(x) + 1; }
    __attribute__((noipa)) int b(int x) { return work(x) + 2; }
    __attribute__((noipa)) int c(int x) { return work(x) + 3; }
    __attribute__((noipa)) void last(void) { sink = 1; }
    int main(void) {
        board_print("began\\n");
        for (int i = 0; i < 5; i++) { a(i); b(i); c(0); tiny(); }
        ENDING;
        last();
        return 0;
    }"""

LOCAL = Source("""volatile int sink;
    namespace dsp { namespace {
    struct Gain { void apply(int x) const { sink = x * sink; } };
    struct Bias { void apply(int x) const { sink = x + sink; } };
    }
    static void clip() { sink = sink & 7; }
    struct Meter { __attribute__((noipa)) int read(int x) const { return sink + x; } };
    }
    int main() { dsp::Gain().apply(3); dsp::Bias().apply(5); dsp::clip();
                 return dsp::Meter().read(0) - sink; }""", "local.cc")


@pytest.fixture(scope="module")
def elf(firmware):
    return firmware(SPLIT, cflags=["-DENDING="])


def titles(text, pattern):
    return re.findall(rf"(?m)(?<=\n\n)({pattern})$", text)


def test_an_inlined_test_does_not_hide_the_rest_of_its_function(cycspan, elf):
    assert " work.part.0" in tool("arm-none-eabi-nm", elf)
    text = cycspan("run", elf, "--annotate", "work").stdout
    assert titles(text, "work.*") == ["work.part.0", "work, where it is inlined"]
    assert "work.part.0\n8 calls" in text
    text = cycspan("run", elf, "--annotate", "work.part.0").stdout
    assert titles(text, "work.*") == ["work.part.0"]


@pytest.mark.parametrize("names, typed, chosen", [
    (["f", "f.constprop.0", "f.part.0", "fg"], "f", [0, 1, 2]),
    (["f.constprop.0", "f.constprop.1"], "f", [0, 1]),
    (["f", "f.constprop.0"], "f@0x10", [0]),
    (["f(int)", "f(int) [clone .isra.0]", "f(float)"], "f(int)", [0, 1]),
    (["A::f(int) const", "A::f(float) const"], "f(int)", [0]),
    (["f(int) [clone .isra.0]", "f(float)"], "f", []),
    (["f.lto_priv.0", "f.lto_priv.1"], "f", []),
])
def test_a_name_takes_in_the_compilers_copies_and_no_other(cycspan, tmp_path, names, typed, chosen):
    rows = [function(name, 16 + 16 * i, 1, 5, 5) for i, name in enumerate(names)]
    content = flat(*rows, arcs=[{"caller": "main", "caller_address": 2, "callee": row["name"],
                                 "callee_address": row["address"], "calls": 1} for row in rows])
    done = cycspan("report", save(tmp_path / "p.json", content), "--annotate", typed,
                   "--callers", typed, status=0 if chosen else 2)
    wanted = [names[i] for i in chosen]
    assert titles(done.stdout, "(?:A::)?f.*") == wanted
    assert titles(done.stdout, "Callers of .*") == [f"Callers of {name}" for name in wanted]
    assert ("could be" in done.stderr) == (not chosen)


def test_a_copy_from_another_file_is_another_function(cycspan, tmp_path):
    saved = save(tmp_path / "p.json", flat(function("f", 16, 1, 5, 5, file="a.c"),
                                           function("f.isra.0", 32, 1, 5, 5, file="b.c")))
    assert "'f.isra.0' (0x20, b.c)" in cycspan("report", saved, "--annotate", "f", status=2).stderr
    assert titles(cycspan("report", saved, "--annotate", "b.c:f").stdout, "f.*") == ["f.isra.0"]


@pytest.mark.parametrize("option, typed, words", [
    ("--annotate", "lsat", "did you mean last?"),
    ("--annotate", "tniy", "did you mean tiny?"),
    ("--callers", "main.c:wrok", "did you mean work?"),
    ("--callers", "main.c:", "has no function 'main.c:'\n"),
    ("--callees", "sink", "has no function 'sink'"),
    ("--callees", "tiny", "inlined wherever it is used"),
])
def test_a_wrong_name_is_refused_before_the_run(cycspan, elf, option, typed, words):
    done = cycspan("run", elf, option, typed, status=2)
    assert words in done.stderr and "began" not in done.stderr and done.stdout == ""


@pytest.mark.parametrize("typed", ["tiny", "main.c:tiny", "[sleep]", "Reset_Handler"])
def test_a_name_that_could_be_in_the_profile_lets_the_run_begin(cycspan, elf, typed):
    assert "began" in cycspan("run", elf, "--annotate", typed, status=None).stderr


def test_a_bracketed_row_has_no_address_and_no_calls(cycspan, tmp_path):
    saved = save(tmp_path / "p.json", flat(function("[sleep]", 0, 0, 5, 5)))
    assert "[sleep]\n5 self cycles" in cycspan("report", saved, "--annotate", "[sleep]").stdout
    assert "mean ?" not in cycspan("report", saved, "--annotate", "0x0", status=2).stderr


def test_an_iteration_that_was_asked_for_stays_beside_a_view(cycspan, elf):
    text = cycspan("run", elf, "--iteration", "a", "--callees", "a").stdout
    assert "number 5 of 5" in text and "Callees of a" in text


def test_a_fault_before_the_function_ran_is_still_reported(cycspan, firmware):
    elf = firmware(SPLIT, cflags=['-DENDING=__asm__("udf #0")'])
    text = cycspan("run", elf, "--callers", "last", "--annotate", "a", status=3).stdout
    assert "no function 'last'" in text and "\na\n5 calls" in text and "\nFault: " in text


@pytest.mark.parametrize("flags", [[], ["-flto"]])
def test_inlined_cxx_functions_with_no_symbol_have_their_scopes(cycspan, firmware, flags):
    elf = firmware(LOCAL, cflags=flags, ldflags=flags)
    inlined = {location.get("inlined") for location in cycspan.run(elf)["locations"]}
    assert inlined >= {"dsp::(anonymous namespace)::Gain::apply", "dsp::clip",
                       "dsp::(anonymous namespace)::Bias::apply"}
    for typed in ["Gain::apply", "dsp::clip", "clip"]:
        assert f"{typed}, where it is inlined" in cycspan("run", elf, "--annotate", typed).stdout
    cycspan("run", elf, "--until", "dsp::Meter::read(int)")


def test_arcs_tell_two_static_functions_of_one_name_apart(cycspan):
    def arc(caller, caller_address, callee_address, calls):
        return {"caller": caller, "caller_address": caller_address, "callee": "init",
                "callee_address": callee_address, "calls": calls}

    rows = [{"name": "init", "address": address, "calls": calls, "untimed": True}
            for address, calls in [(0x100, 7), (0x200, 5)]]
    content = json.dumps(flat(*rows, untimed=True, arcs=[
        arc("main", 0x300, 0x100, 7), arc("main", 0x300, 0x200, 3), arc("init", 0x100, 0x200, 2)]))

    def arcs(*options):
        text = cycspan("report", "-", *options, input=content).stdout
        return re.findall(r"% +(\d+)  (.* -> .*)", text)

    assert arcs() == [("7", "main -> init @0x100"), ("3", "main -> init @0x200"),
                      ("2", "init @0x100 -> init @0x200")]
    assert arcs("--exclude", "init @0x200") == [("7", "main -> init @0x100")]


LONG = {
    "dsp::Fir<16>::step(float const*, float*, unsigned int)": "dsp::Fir<16>::step(...)",
    "tflite::reference_integer_ops::ConvPerChannel(int)": "...ConvPerChannel",
    "tflite::reference_integer_ops::MaxPool(int)": "...MaxPool",
    "void std::vector<Sample, std::allocator<Sample> >::grow<Sample const&>(Sample const&)":
        "std::vector<...>::grow<...>",
    "std::__unguarded_partition<int*, main()::<lambda(int, int)> >": "...__unguarded_partition...",
    "a_long_namespace_of_geometry::Point::operator<(Point const&) const": "...Point::operator<",
    "a_plain_name_that_is_too_long_for_its_column": "a_plain_name_that_is_too...",
}


def test_a_long_name_keeps_its_last_word_on_a_terminal(cycspan, tmp_path):
    rows = [function(name, 16 + 16 * i, 1, 9 - i, 9 - i) for i, name in enumerate(LONG)]
    saved = save(tmp_path / "p.json", flat(*rows))
    lines = on_terminal([cycspan.path, "report", saved], 75).splitlines()
    column = next(line for line in lines if line.startswith("share")).index("function")
    assert 75 - column == 27
    assert [line[column:] for line in lines if "%" in line] == list(LONG.values())
    assert all(name in cycspan("report", saved).stdout for name in LONG)
