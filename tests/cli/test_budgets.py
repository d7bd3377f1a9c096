# SPDX-License-Identifier: MIT
"""Budget files: how they are read, and what it takes for a limit to hold."""

import pytest

from gate import Gate, profile, row


def counter(name, **more):
    return {"name": name, "kind": "elapsed", "events": 100, "samples": 100, "hz": 10**9,
            "total": 10**6, "min": 1000, "max": 90_000, "mean_ns": 10_000, "deviation_ns": 1,
            "has_percentiles": True, "p50_ns": 1, "p99_ns": 48_000, "p999_ns": 1, **more}


SAMPLE = profile(
    row("step", 60_000, 50), row("[sleep]", 40_000),
    contexts=[{"name": "control", "kind": "task", "cycles": 25_000, "has_peak_stack": True,
               "peak_stack_bytes": 1536}, {"name": "IRQ 3", "kind": "handler", "cycles": 35_000}],
    counters=[counter("loop"), counter("bare", has_percentiles=False),
              counter("short", flags=["lower_bound"]), counter("even", max=48_000)])


@pytest.fixture
def gate(cycspan, tmp_path):
    return Gate(cycspan, tmp_path)


def verdicts(gate, new, text):
    return [check["verdict"] for check in gate.budgets(new, text)]


@pytest.mark.parametrize("section, key, holds, breaks", [
    ("function step", "worst_call", "1200", "1199"),
    ("function step", "worst_call", "1.2k cycles", "1.1k"),
    ("function step", "worst_call", "12us", "11.999 µs"),
    ("task control", "share", "25%", "24.99 %"),
    ("handler IRQ 3", "share", "35%", "0"),
    ("task control", "stack", "1.5 KiB", "1535 bytes"),
    ("counter loop", "p99", "51.2us", "0.045ms"),
    ("counter even", "p99", "48us", "45000ns")])
def test_each_limit_holds_up_to_its_figure(gate, section, key, holds, breaks):
    text = f"[{section}]\n{key} = {holds}\n[{section}]\n{key} = {breaks}"
    assert verdicts(gate, SAMPLE, text) == ["pass", "fail"]


@pytest.mark.parametrize("text, verdict, remark", [
    ("[function stpe]\nworst_call = 1M", "fail", "not in the profile (did you mean step?)"),
    ("[task gone]\nshare = 100%", "fail", "not in the profile"),
    ("[counter gone]\np99 = 1s", "fail", "not in the profile"),
    ("[function step]\nfile = a.c\nworst_call = 1M", "unproven", "in a.c"),
    ("[handler IRQ 3]\nstack = 9999", "unproven", "no stack depths"),
    ("[counter bare]\np99 = 1s", "unproven", "no histogram"),
    ("[counter short]\np99 = 1s", "unproven", "lower bound"),
    ("[counter loop]\np99 = 50us", "unproven", "within 6.25%")])
def test_what_is_missing_or_unsure_does_not_pass(gate, text, verdict, remark):
    (check,) = gate.budgets(SAMPLE, text)
    assert check["verdict"] == verdict and remark in check["remark"]


@pytest.mark.parametrize("change, verdict", [
    ({"flags": ["lower_bound"]}, "unproven"), ({"flags": ["estimate"]}, "unproven"),
    ({"flags": ["lower_bound"], "max_cycles": 2001}, "fail"),
    ({"has_extremes": False, "max_cycles": 0}, "unproven"),
    ({"flags": ["open"]}, "pass"),
    ({"flags": ["open"], "total_cycles": 9 * 1000 + 2001}, "fail"),
    ({"name": "f.part.0"}, "unproven")])
def test_a_worst_call_must_be_known(gate, change, verdict):
    new = profile({**row("f", 10_000, 10), **change})
    assert verdicts(gate, new, "[function f]\nworst_call = 2000") == [verdict]


def test_a_time_needs_a_rate(gate):
    text = "[function step]\nworst_call = 1s"
    assert verdicts(gate, {**SAMPLE, "time": "per_row"}, text) == ["unproven"]


def test_a_fault_fails_budgets_that_hold(gate):
    outcome = gate.judge(*gate.save({**SAMPLE, "end": "fault"}), "--budget-file",
                         gate.budget_file("[function step]\nworst_call = 1M"))
    assert outcome.causes == ["end"] and not outcome["passed"]


def test_budgets_and_growth_are_checked_together(gate):
    path = gate.budget_file("[function step]\nworst_call = 1")
    outcome = gate(SAMPLE, SAMPLE, "--budget-file", path)
    assert not outcome.failed and not outcome["passed"]


def test_a_name_covers_its_clones_and_overloads_unless_it_says_more(gate):
    new = profile(row("a::f(int)", 10), row("a::f(long) const", 30),
                  row("a::f(int) [clone .isra.0]", 20), row("int g<3>(int)", 40),
                  row("h", 50, file="/x/uart.c"), row("h", 60, file="/x/lpuart.c"))
    text = "".join(f"[function {name}]\nworst_call = 99\n{more}\n" for name, more in (
        ("a::f", ""), ("a::f(int)", ""), ("g<3>", ""), ("h", ""), ("h", "file = uart.c")))
    assert [check["found"] for check in gate.budgets(new, text)] == [30, 20, 40, 60, 50]


@pytest.mark.parametrize("name", [
    "v::operator[](int)", "v::operator=(v const&)", "main::{lambda()#1}::operator()() const",
    "f[abi:cxx11](int (&) [3])", "a ; b", "x[1] # y", "<[u8; 4] as t::T>::f", "odd]", "[odd",
    "n::" * 3000 + "f()"], ids=lambda name: name[:20])
def test_any_name_can_have_a_budget(gate, name):
    new = profile(row(name, 7), row("n::" * 3000 + "g()", 99))
    (check,) = gate.budgets(new, f"[function {name}]  ; why\nworst_call = 7")
    assert (check["subject"], check["verdict"]) == (f"function {name}", "pass")


CLEAN = "[function step]\nworst_call = 1200\n[task control]\nshare = 30%\nstack = 1000\n"


@pytest.mark.parametrize("text", [
    "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), CLEAN.rstrip(),
    CLEAN.replace("\n", " \t\n    "), CLEAN.replace("\n", " # [a] = b\n"),
    CLEAN.replace("\n", ";" + "long " * 99 + "\n"), CLEAN.replace(" = ", ": "),
    CLEAN.replace(" ", "\u00a0"), CLEAN.replace("function", " FUNCTION").replace("share", "Share"),
    CLEAN.replace("step", '"step"').replace("30%", '"30%"')], ids=range(11))
def test_a_file_as_people_save_it_reads_the_same(gate, text):
    assert gate.budgets(SAMPLE, text) == gate.budgets(SAMPLE, CLEAN)


@pytest.mark.parametrize("text, message", [
    ("\n[fuction f]\nworst_call = 1", ":2: the kind of section 'fuction' is unknown (did you mean"),
    ("[function f]\n\nworst_cal = 1", ":3: in a function's budget, the key 'worst_cal' is unknown "
                                      "(did you mean worst_call?)"),
    ("[function f]\nstack = 1", ":2: in a function's budget, the key 'stack'"),
    ("worst_call = 1", ":1: a heading must come first"),
    ("[function]\nworst_call = 1", ":1: say which"),
    ("[function f\nworst_call = 1", ":1: end the heading"),
    ("[function f] worst_call = 1", ":1: end the heading"),
    ("[function f]\n[function g]\nworst_call = 1", ":1: this section sets no limit"),
    ("[function f]\nfile = a.c", ":1: this section sets no limit"),
    ("[function f]\nworst_call 1\n[task t]\nstack = 1", ":2: write [KIND NAME]"),
    ("[function f]\nworst_call = 1\nworst_call = 2", ":3: give worst_call one value"),
    ("[function f]\nworst_call =", ":2: give worst_call one value"),
    ("[function f]\nworst_call = 1,200", ":2: '1,200' is not a number of cycles"),
    ("[function f]\nworst_call = 1.200", ":2: '1.200' is not a number of cycles"),
    ("[function f]\nworst_call = 12.000", ":2: '12.000' is not a number of cycles"),
    ("[function f]\nworst_call = 1m", ":2: '1m' is not"),
    ("[function f]\nworst_call = " + "1" * 999, ":2: keep a key and its value within"),
    ("[task t]\nshare = 0.3", ":2: '0.3' is not a percentage"),
    ("[task t]\nshare = 130%", ":2: a share of 130% is more than all"),
    ("[task t]\nstack = 1k", ":2: '1k' is not a size"),
    ("[counter c]\np99 = 50", ":2: '50' is not a time with its unit"),
    ("# nothing", "sets no limit"),
    (CLEAN.encode("utf-16"), "save it as UTF-8")], ids=range(23))
def test_a_mistake_is_named_with_its_line(gate, text, message):
    done = gate.cycspan("diff", *gate.save(SAMPLE), "--budget-file", gate.budget_file(text),
                        status=2)
    assert message in done.stderr
