# SPDX-License-Identifier: MIT
"""`cycspan diff` on profiles that are written by hand, so that every figure is known."""

import html
import re
import subprocess

import pytest
from junitparser import JUnitXml

from gate import Gate, profile, row

REST = row("rest", 1_000_000, 100)


@pytest.fixture
def gate(cycspan, tmp_path):
    return Gate(cycspan, tmp_path)


def test_a_change_splits_into_more_calls_and_dearer_calls(gate):
    outcome = gate(profile(REST, row("f", 100 * 50, 100)), profile(REST, row("f", 120 * 55, 120)))
    f = outcome.row("f")
    assert (f["change"], f["by_calls"], f["by_cost"], f["growth"]) == (1600, 1000, 600, 0.32)
    assert gate.cycspan("diff", gate.folder / "0.json", gate.folder / "1.json").stdout == (
        "Awake cycles (measured, m4): 1,005,000 -> 1,006,600, +0.16%.\n\n"
        "  old    new  change  growth  function\n"
        "5,000  6,600  +1,600  +32.0%  f  (more calls: 100 -> 120; dearer calls: 50 -> 55 each)\n")


@pytest.mark.parametrize("old, new, fails", [
    (10_000, 10_300, False), (10_000, 10_301, True),
    (1000, 5025, False), (1000, 5026, True)])  # 5,026 is 0.5% of 1,005,026
def test_the_limit_and_the_least_share_are_exact(gate, old, new, fails):
    outcome = gate(profile(REST, row("f", old)), profile(REST, row("f", new)))
    assert outcome.failed == ({"f"} if fails else set())


def test_many_small_rises_fail_the_total(gate):
    old, new = (profile(*(row(f"f{i}", cycles) for i in range(300))) for cycles in (100, 104))
    assert gate(old, new).failed == {"[total]"}


@pytest.mark.parametrize("old, new, name", [
    *(("f", f"f{suffix}", "f") for suffix in (
        ".constprop.0", ".isra.12", ".part.0", ".cold", ".lto_priv.1", ".llvm.8812345678901234",
        ".__uniq.2301.llvm.77", ".constprop.0.isra.0", ".7", ".specialized.1")),
    ("a::f(int) [clone .isra.0] [clone .cold]", "a::f(int) [clone .constprop.3]", "a::f(int)"),
    ("f(int)", "_ZL1fi.__uniq.123", "f(int)"),
    ("dsp::run::h0123456789abcdef", "_ZN3dsp3run17hfedcba9876543210E.llvm.42", "dsp::run"),
    ("log(char const*, ...)", "log(char const*, ...) [clone .part.0]", "log(char const*, ...)")])
def test_suffixes_do_not_part_a_function_from_itself(gate, old, new, name):
    outcome = gate(profile(REST, row(old, 9000, 3)), profile(REST, row(new, 18_000, 7)))
    assert outcome.failed == {name} and outcome.row(name)["growth"] == 1


def test_pieces_and_clones_add_up_and_a_piece_is_no_further_call(gate):
    new = profile(REST, row("f", 1000, 10), row("f.part.0", 6000, 4), row("f.isra.0", 2000, 5))
    f = gate(profile(REST, row("f", 9000, 15)), new).row("f")
    assert f["kind"] == "same" and f["new"]["calls"] == 15


def test_namesakes_are_matched_in_any_checkout(gate):
    def side(folder, slash, first, second):
        return profile(REST, *(
            row("init", cycles, file=slash.join([folder, part, "src", "main.c"]), address=cycles)
            for part, cycles in (("uart", first), ("spi", second))))

    outcome = gate(side("/home/a", "/", 10_000, 20_000), side("/ci/b/c", "/", 20_000, 10_000))
    assert outcome.failed == {"init (uart/src/main.c)"}


def sampled(**cycles):
    return profile(*(row(name.replace("sleep", "[sleep]"), count, 0, samples=count // 100,
                         margin_cycles=1000, flags=["estimate"]) for name, count in cycles.items()),
                   source="sampled")


@pytest.mark.parametrize("cycles, verdict", [(20_600, "pass"), (22_600, "noise"), (22_601, "fail")])
def test_samples_fail_only_beyond_their_margins(gate, cycles, verdict):
    outcome = gate(sampled(f=20_000, g=400_000, sleep=80_000),
                   sampled(f=cycles, g=400_000, sleep=100_000 - cycles))
    assert outcome.row("f")["verdict"] == verdict and outcome["passed"] == (verdict != "fail")


def test_samples_show_inlining_only_where_the_amounts_agree(gate):
    old = sampled(f=20_000, g=40_000, h=900_000, sleep=40_000)
    assert gate(old, sampled(f=59_000, h=900_000, sleep=41_000))["passed"]
    assert gate(old, sampled(f=30_000, h=900_000, sleep=70_000)).failed == {"f"}


def test_shares_of_a_busy_run_prove_nothing(gate):
    busy = sampled(f=20_000, g=80_000)
    assert gate(busy, busy).causes == ["work"] and gate(busy, busy, "--accept", "work")["passed"]


@pytest.mark.parametrize("old_flags, new_flags, cycles, verdict", [
    ([], ["lower_bound"], 9000, "unproven"), ([], ["lower_bound"], 12_000, "fail"),
    (["lower_bound"], [], 10_000, "pass"), (["lower_bound"], [], 12_000, "unproven")])
def test_a_lower_bound_proves_only_growth(gate, old_flags, new_flags, cycles, verdict):
    outcome = gate(profile(REST, row("f", 10_000, flags=old_flags)),
                   profile(REST, row("f", cycles, flags=new_flags)))
    assert outcome.row("f")["verdict"] == verdict and outcome["passed"] == (verdict == "pass")


@pytest.mark.parametrize("change, cause", [
    ({"cpu": "m7"}, "core"), ({"source": "modelled"}, "source"), ({"clock": "SysTick"}, "model"),
    ({"clock_hz": 1000}, "clock"), ({"losses": {"table_full": 2}}, "losses"),
    ({"functions": [row("0x00000100", 1_000_000, 100)]}, "names"),
    *(({"end": end}, "end") for end in ("cut_short", "fault", "hang", "failed"))])
def test_a_doubt_fails_a_gate_and_is_always_shown(gate, change, cause):
    sound, doubtful = profile(REST), {**profile(REST), **change}
    for pair in (sound, doubtful), (doubtful, sound):
        outcome = gate(*pair)
        assert outcome.causes == [cause] and not outcome["passed"]
    assert gate(*pair, "--accept", cause)["passed"]
    assert f"Doubt: [{cause}]" in gate.cycspan("diff", *gate.save(*pair)).stdout
    assert outcome["doubts"][0]["text"] in gate.cycspan(
        "diff", *gate.save(*pair), "-o", gate.folder / "out.md").stderr


def test_untimed_and_empty_profiles_cannot_pass(gate):
    for empty in profile(), profile({**row("f", 0, 5), "untimed": True}, untimed=True):
        outcome = gate(empty, empty)
        assert outcome.causes == ["cycles"] * 2 and not outcome["passed"]


@pytest.mark.parametrize("arguments, message", [
    ("a", "needs OLD and NEW"), ("a --budget-file b --fail-over 3%", "needs OLD and NEW"),
    ("a b c", "one argument too many"), ("a b --fail-over 0.03", "with its sign"),
    ("a b --fail-over -3%", "with its sign"), ("a b --fail-over nan%", "with its sign"),
    ("a b --accept loses", "did you mean losses?"), ("a b --budget 168k", "a file, not cycles"),
    ("a b --format junt", "did you mean junit?"), ("a b -o x.pdf", "names no format"),
    ("0.json 1.json -o 1.json", "would overwrite"), ("0.json b", "cannot read b"),
    ("0.json 1.json -o x.md -o ./x.md", "twice"), ("- -", "only one")])
def test_bad_usage_is_explained(gate, arguments, message):
    gate.save(profile(REST), profile(REST))
    assert message in gate.cycspan("diff", *arguments.split(), cwd=gate.folder, status=2).stderr


NAMES = ["<b>x</b>&amp;", "a|b`c``", "[x](y) @team #1", "]]>\"'", "*_~~x~~_*", "é€"]


def write(gate, name, names, *options):
    old, new = (profile(*(row(text, cycles + i) for i, text in enumerate(names)), firmware="<i>&")
                for cycles in (10_000, 20_000))
    gate.cycspan("diff", *gate.save(old, new), "--fail-over", "3%", "-o", gate.folder / name,
                 *options, status=1)
    return gate.folder / name


def test_junit_is_read_by_junitparser(gate):
    budgets = gate.budget_file("[function é€]\nworst_call = 1M\n[task <gone>]\nstack = 1")
    path = write(gate, "out.xml", [*NAMES, "\x1b[2J\uffff"], "--budget-file", budgets)
    (suite,) = JUnitXml.fromfile(str(path))
    failed = {case.name: case.result[0].message for case in suite if case.result}
    assert (suite.name, suite.tests, suite.failures) == ("<i>&", 10, 9)
    assert set(failed) == {*NAMES, r"\x1b[2J\xef\xbf\xbf", "awake cycles", "stack of task <gone>"}
    assert failed[NAMES[0]].startswith("10,000 -> 20,000 cycles, +100.0%: dearer calls")
    assert [case.name for case in suite if not case.result] == ["worst_call of function é€"]


def test_markdown_keeps_names_as_text(gate):
    page = subprocess.run(["cmark-gfm", "--unsafe", "-e", "table", "-e", "strikethrough", "-e",
                           "autolink", write(gate, "out.md", NAMES)],
                          capture_output=True, text=True, check=True).stdout
    assert set(re.findall(r"<(\w+)", page)) == {
        "h3", "p", "strong", "code", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(NAMES) <= {html.unescape(cell) for cell in re.findall("<td><code>(.*)</code>", page)}
    assert "Failed: the total and 6 functions grew by more than 3%." in page


def test_markdown_fits_a_github_comment(gate):
    names = [f"{i}" + "`|€" * 2000 for i in range(150)]
    budgets = gate.budget_file("".join(f"[function x{name}]\nworst_call=1\n" for name in names))
    text = write(gate, "out.md", names, "--top", "all", "--budget-file", budgets).read_bytes()
    listed = text.decode().count("| **FAIL**")
    left_out = re.findall(r"(\d+) more .* not listed", text.decode())
    assert len(text) <= 65_536 and listed + sum(map(int, left_out)) == 300


def test_lower_bounds_can_be_accepted_and_then_say_so(gate):
    old, new = (profile(REST, row("f", cycles, flags=["lower_bound"])) for cycles in (9000, 12_000))
    outcome = gate(old, old, "--accept", "bounds")
    assert outcome["passed"] and outcome.causes == ["bounds"] * 2
    assert gate(old, new, "--accept", "bounds").failed == {"f"}


def test_a_shorter_dump_does_not_hide_dearer_calls(gate):
    old = profile(row("f", 100 * 1000, 1000), row("g", 50 * 3000, 3000))
    shorter = profile(row("f", 120 * 500, 500), row("g", 50 * 1500, 1500))
    assert gate(old, shorter).causes == ["work"]
    assert gate(old, profile(row("f", 100 * 1000, 1000), row("g", 50 * 1500, 1500)))["passed"]
    assert gate(sampled(f=20_000, sleep=80_000), sampled(f=15_000, sleep=35_000)).causes == ["work"]


@pytest.mark.parametrize("old, new, fails", [
    (50, 52, True), (1017, 1048, True), (1_000_033, 1_030_034, True), (700, 721, False),
    (10**18, 103 * 10**16, False)])
def test_part_of_a_cycle_over_the_limit_is_over_it(gate, old, new, fails):
    assert gate(profile(row("f", old)), profile(row("f", new)))["passed"] != fails


def called(*callees, cycles=10):
    """A profile with no tree, in which main calls these and REST."""
    total = cycles + sum(callee["total_cycles"] for callee in (REST, *callees))
    return profile(row("main", cycles, total_cycles=total), REST, *callees)


def with_tree(flat):
    """Its first row calls all the others."""
    return {**flat, "contexts": [{"name": "main", "kind": "main", "cycles": 0}],
            "nodes": [{"parent": 0 if index else None, "function": index, "context": 0,
                       "calls": function["calls"], "self_cycles": function["self_cycles"]}
                      for index, function in enumerate(flat["functions"])]}


every_detail = pytest.mark.parametrize("detail", [dict, with_tree])


@every_detail
def test_a_few_lost_calls_do_not_carry_a_saving_in_all_the_others(gate, detail):
    old = detail(called(row("g", 50 * 1000, 1000), cycles=100_000))
    new = detail(called(row("g", 30 * 990, 990), cycles=120_000))
    assert gate(old, new).failed == {"main"} and gate(old, new).row("main")["moved"] == 50 * 10
    assert gate(new, old).failed == {"g"}


@every_detail
def test_a_function_may_be_split_joined_or_renamed_as_it_gets_faster(gate, detail):
    whole = detail(called(row("f", 100_000, 100)))
    halves = detail(called(row("first", 60_000, 100), row("second", 40_000, 100)))
    assert gate(whole, halves)["passed"] and gate(halves, whole)["passed"]
    assert gate(whole, detail(called(row("quick", 50_000, 10))))["passed"]
    assert gate(halves, detail(called(row("f", 104_000, 100)))).failed == {"f"}


@every_detail
def test_the_pieces_of_a_split_share_its_price(gate, detail):
    whole = detail(called(row("f", 100_000, 100)))
    outcome = gate(whole, detail(called(row("most", 91_800, 100), row("least", 10_200, 100))))
    assert outcome["passed"] and outcome.row("least")["growth"] == 0.02


def test_a_small_caller_does_not_pay_for_its_rewritten_callee(gate):
    old = with_tree(called(row("f", 500_000, 100), cycles=10_000))
    assert gate(old, with_tree(called(row("g", 510_000, 50), cycles=9500)))["passed"]


def test_a_function_that_has_gone_pays_for_no_new_one_elsewhere(gate):
    def side(under_left, under_right, *rows):
        return profile(REST, row("left", 900, total_cycles=900 + under_left),
                       row("right", 900, total_cycles=900 + under_right), *rows)

    old = side(90_000, 0, row("gone", 90_000, 7))
    new = side(50_000, 10_000, row("quick", 50_000, 5), row("added", 10_000, 3))
    assert gate(old, new).failed == {"added"}


def test_self_cycles_alone_show_inlining_where_the_amounts_agree(gate):
    def side(*rows):
        return profile(REST, *rows, source="modelled")

    apart = side(row("f", 100_000, 100), row("g", 50_000, 1000))
    joined = side(row("f", 146_000, 100))
    assert gate(apart, joined)["passed"] and gate(joined, apart)["passed"]
    assert gate(apart, side(row("f", 108_000, 100))).failed == {"f"}


@pytest.mark.parametrize("calls", [7, 100])
def test_namesakes_may_change_places(gate, calls):
    def side(first, second):
        return profile(REST, row("f", 90_000, 100, address=first),
                       row("f", 10_000, calls, address=second))

    assert gate(side(0x100, 0x200), side(0x400, 0x300))["passed"]


@pytest.mark.parametrize("source", ["measured", "modelled", "sampled"])
def test_cycles_that_are_in_no_row_cannot_pass(gate, source):
    def side(cycles, *rows):
        return profile(*rows, source=source, total={"cycles": cycles})

    assert "cycles" in gate(side(1_000_000, REST), side(2_000_000, REST)).causes
    assert "cycles" in gate(side(1_000_000), side(2_000_000)).causes
    assert "cycles" not in gate(side(1_000_000, REST), side(1_000_001, REST)).causes


def test_a_loss_that_never_happened_is_no_doubt(gate):
    assert gate(profile(REST), profile(REST, losses={"table_full": 0}))["passed"]


def test_dumps_of_as_many_whole_calls_did_equal_work(gate):
    def dump(calls):
        return profile(row("task", 90, total_cycles=100_090, flags=["open"]),
                       row("work", 100_000, calls))

    assert gate(dump(5), dump(5))["passed"] and gate(dump(5), dump(4)).causes == ["work"]


def test_a_limit_of_nothing_fails_one_cycle_and_shows_it(gate):
    paths = gate.save(profile(REST), profile(row("rest", 1_000_001, 100)))
    table = gate.cycspan("diff", *paths, "--fail-over", "0%", status=1).stdout
    assert re.search(r"FAIL .* [+]1 +<0.01% +rest", table)


def test_what_inlining_saved_stays_with_its_host(gate):
    """main calls f and h, and f calls g. Both leaves are inlined, and main grows by a tenth."""
    old = profile(REST, row("main", 9000, total_cycles=61_000), row("h", 1000, 10),
                  row("f", 1000, 20, total_cycles=51_000), row("g", 50_000, 20))
    new = profile(REST, row("main", 11_000, total_cycles=60_000), row("f", 49_000, 20))
    assert gate(old, new).failed == {"main"}
