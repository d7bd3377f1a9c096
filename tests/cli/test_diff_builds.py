# SPDX-License-Identifier: MIT
"""`cycspan diff` on real builds, each with one known change."""

import functools

import pytest

from gate import Gate
from profiled import program
from toolchain import Source

BUILDS = {
    "gcc-O2": {},
    "gcc-Os": {"opt": "-Os"},
    "gcc-lto": {"cflags": ["-flto"], "ldflags": ["-flto"]},
    "clang-O2": {"compiler": "clang"},
    "clang-Os": {"compiler": "clang", "opt": "-Os"},
}
every_build = pytest.mark.parametrize("build", BUILDS)
every_detail = pytest.mark.parametrize("detail", ["dwarf", "tree", "totals"])
INLINE = "BLEND=JOINED"
CODE = ["addresses", "locations", "files"]


@pytest.fixture
def gate(cycspan, tmp_path):
    return Gate(cycspan, tmp_path)


@pytest.fixture(scope="module")
def made(firmware, cycspan):
    @functools.cache
    def run(build, macros, options):
        chosen = dict(BUILDS[build])
        chosen["cflags"] = [*chosen.get("cflags", []), "-fno-unroll-loops",
                            *(f"-D{macro}" for macro in macros)]
        return cycspan.run(firmware("gate.c", **chosen), *options)

    def make(*macros, build="gcc-O2", detail="dwarf", options=()):
        dropped = {"dwarf": [], "tree": CODE, "totals": [*CODE, "nodes"]}[detail]
        whole = run(build, macros, options)
        assert set(dropped) <= set(whole)
        return {key: value for key, value in whole.items() if key not in dropped}

    return make


@every_build
def test_dearer_calls_fail_beside_a_larger_saving(gate, made, build):
    outcome = gate(made(build=build), made("CHECKSUM_TURNS=36", "FILTER_TURNS=10", build=build))
    assert outcome["total"]["change"] < 0 and outcome.failed == {"checksum"}
    checksum = outcome.row("checksum")
    assert checksum["kind"] == "dearer" and checksum["by_calls"] == 0
    assert 0.17 < checksum["growth"] <= 0.2  # a fifth more turns, and the same way in and out


@every_build
def test_more_calls_fail(gate, made, build):
    outcome = gate(made(build=build), made("CHECKSUMS=2", build=build))
    checksum = outcome.row("checksum")
    assert outcome.failed == {"checksum"} and checksum["kind"] == "more calls"
    assert checksum["by_calls"] == checksum["old"]["self_cycles"] and checksum["growth"] == 1


@every_build
@every_detail
def test_inlining_and_outlining_only_move_cost(gate, made, build, detail):
    apart, joined = made(build=build, detail=detail), made(INLINE, build=build, detail=detail)
    for outcome, sign in ((gate(apart, joined), 1), (gate(joined, apart), -1)):
        host, callee = outcome.row("filter"), outcome.row("blend")
        assert outcome["passed"] and host["kind"] == callee["kind"] == "moved"
        assert host["moved_with"] == "blend" and callee["moved_with"] == "filter"
        assert sign * host["moved"] == pytest.approx(abs(callee["change"]), rel=0.1)


@every_build
@every_detail
@pytest.mark.parametrize("change, culprit", [
    ("CHECKSUM_TURNS=36", "checksum"), ("FILTER_TURNS=52", "filter"), ("BLEND_TURNS=52", "blend")])
def test_a_regression_does_not_hide_behind_a_move(gate, made, build, detail, change, culprit):
    made = functools.partial(made, build=build, detail=detail)
    for outcome in gate(made(), made(INLINE, change)), gate(made(INLINE), made(change)):
        assert outcome["total"]["verdict"] == "pass"
        if culprit == "checksum":
            assert outcome.failed == {culprit}
        else:
            assert outcome.failed and outcome.failed <= {"filter", "blend"}
            assert detail != "dwarf" or culprit in outcome.failed


@every_detail
def test_a_regression_does_not_hide_behind_a_removed_function(gate, made, detail):
    outcome = gate(made(detail=detail), made("BLENDS=0", "CHECKSUM_TURNS=60", detail=detail))
    assert outcome.failed == {"checksum"} and outcome.row("blend")["kind"] == "gone"


def test_dwarf_tells_a_dropped_call_from_an_inlined_one(gate, made):
    assert gate(made(), made("BLENDS=0", "FILTER_TURNS=52")).failed == {"filter"}


@every_detail
def test_a_new_function_fails_and_a_renamed_one_does_not(gate, made, detail):
    made = functools.partial(made, detail=detail)
    outcome = gate(made(), made("EXTRA"))
    assert outcome.failed == {"extra"} and outcome.row("extra")["kind"] == "new"
    outcome = gate(made(), made("checksum=digest", "step=turn"))
    assert outcome["passed"] and outcome.row("digest")["old_name"] == "checksum"
    assert outcome.row("turn")["old_name"] == "step"
    for turns in (33, 60):
        assert gate(made(), made("checksum=digest", f"CHECKSUM_TURNS={turns}")).failed == {"digest"}


@every_detail
def test_one_function_may_be_inlined_as_its_callee_is_outlined(gate, made, detail):
    old, new = made(INLINE, detail=detail), made("FILTER=JOINED", detail=detail)
    assert gate(old, new)["passed"] and gate(new, old)["passed"]
    assert not gate(old, made("FILTER=JOINED", "BLEND_TURNS=60", detail=detail))["passed"]


@every_detail
def test_a_chain_of_calls_may_be_inlined_at_once(gate, made, detail):
    old, new = made(detail=detail), made(INLINE, "FILTER=JOINED", detail=detail)
    assert gate(old, new)["passed"] and gate(new, old)["passed"]


LIMIT = ("--max-cycles", "6M")


def test_sleep_does_not_make_up_for_work(gate, made):
    sleep = 'TICKED=__asm__("wfi")'
    old, new = made(sleep, options=LIMIT), made(sleep, "BACKGROUND_TURNS=2200", options=LIMIT)
    assert old["total"]["cycles"] == pytest.approx(new["total"]["cycles"], rel=1e-5)
    assert gate(old, new).failed == {"[total]", "background"}
    assert gate(new, old)["passed"]


def test_a_busy_wait_counts_as_sleep_once_the_user_says_so(gate, made):
    spin = "TICKED=state=state*7+1"
    old, new = made(spin, options=LIMIT), made(spin, "BACKGROUND_TURNS=2200", options=LIMIT)
    assert gate(old, new).failed == {"[total]", "background"}
    assert gate(new, old).causes == ["work"] and gate(new, old, "--accept", "work")["passed"]


def test_too_few_turns_of_a_loop_prove_nothing_unless_nothing_changed(gate, made):
    made = functools.partial(made, "STEPS=1000000", options=("--max-cycles", "500k"))
    assert gate(made(), made("BACKGROUND_TURNS=2400")).causes == ["work"]
    assert gate(made(), made())["passed"]


def test_a_free_running_loop_is_judged_for_equal_work(gate, made):
    made = functools.partial(made, "STEPS=1000000", options=LIMIT)
    old, slower = made(), made("BACKGROUND_TURNS=2400")
    outcome = gate(old, slower)
    assert outcome.failed == {"[total]", "background"}
    assert outcome.row("background")["growth"] == pytest.approx(0.2, abs=0.01)
    assert gate(slower, old)["passed"]  # although every other function now runs more often
    assert gate(old, made("CHECKSUMS=2")).failed == {"checksum"}
    assert gate(old, made(INLINE))["passed"]


def test_runs_that_differ_in_kind_do_not_pass(gate, made):
    old = made()
    for options, cause in ((("--cpu", "m3"), "core"), (("--clock", "48M"), "clock"),
                           (("--chip", "mps2-an386"), "chip"), (("--until", "step:40"), "end")):
        outcome = gate(old, made(options=options))
        assert not outcome["passed"] and cause in outcome.causes


TWIN = """extern volatile unsigned state;
    __attribute__((noinline)) static void helper(unsigned turns, unsigned unused)
    {{ (void)unused; for (volatile unsigned i = 0; i < turns; i++) state = state * {factor}; }}
    void {name}(void) {{ helper({turns}, 0); state++; }}"""
TWINS_MAIN = """volatile unsigned state; void left(void), right(void);
    int main(void) { for (volatile int i = 0; i < 20; i++) { left(); right(); } return 0; }"""


@pytest.mark.parametrize("flags", [[], ["-g0"], ["-flto"]])
def test_two_static_functions_of_one_name_stay_apart(gate, firmware, cycspan, flags):
    """Each text is saved in a folder of its own, and the new build links them the other way."""
    def run(left, right, order):
        twins = [Source(TWIN.format(name="left", turns=left, factor=3), "left.c"),
                 Source(TWIN.format(name="right", turns=right, factor=5), "right.c")]
        return cycspan.run(firmware(TWINS_MAIN, *twins[::order], cflags=flags, ldflags=flags))

    old = run(100, 300, 1)
    assert gate(old, run(100, 300, -1))["passed"]
    outcome = gate(old, run(150, 200, -1))
    (failed,) = outcome.failed
    assert failed.startswith("helper (") and (failed.endswith("left.c)") or flags == ["-g0"])
    assert outcome.row(failed)["growth"] == pytest.approx(0.5, abs=0.02)


CLONED = """volatile unsigned state;
    namespace dsp {
    template <int N> LINKAGE __attribute__((noinline)) void gain(unsigned turns, unsigned *unused)
    { (void)unused; for (volatile unsigned i = 0; i < turns; i++) state = state * N; } }
    extern "C" int main()
    { for (volatile int i = 0; i < 20; i++) dsp::gain<3>(200, nullptr); return 0; }"""


@pytest.mark.parametrize("compiler, flag, suffix", [
    ("gcc", "-fipa-cp-clone", " [clone ."), ("clang", "-funique-internal-linkage-names", "__uniq")])
def test_a_clone_is_its_function(gate, firmware, cycspan, compiler, flag, suffix):
    def run(linkage, *flags):
        return cycspan.run(firmware(Source(CLONED, "main.cc"), compiler=compiler,
                                    cflags=[f"-DLINKAGE={linkage}", "-fno-exceptions", *flags]))

    old, new = run("__attribute__((used))"), run("static", flag)
    assert any(suffix in name for name in new.names)
    matched = gate(old, new).row("void dsp::gain<3>(unsigned int, unsigned int*)")
    assert matched["old"]["calls"] == matched["new"]["calls"] == 20 and not matched["old_name"]


def test_a_budget_needs_every_call_to_be_a_call(gate, made):
    budget = "[function blend]\nworst_call = 1000"
    (check,) = gate.budgets(made(), budget)
    assert check["verdict"] == "pass" and 40 * 5 < check["found"] < 40 * 12
    (check,) = gate.budgets(made(INLINE), budget)
    assert check["verdict"] == "fail" and "inlined in filter" in check["remark"]


def test_a_call_that_never_ends_breaks_a_budget(gate, firmware, cycspan):
    source = """__attribute__((noinline)) void work(unsigned turns)
        { for (volatile unsigned i = 0; i < turns; i++) {} }
        int main(void) { work(100); for (volatile int i = 0; i < 500; i++) work(1); work(-1); }"""
    new = cycspan.run(firmware(source), "--max-cycles", "200k")
    (check,) = gate.budgets(new, "[function work]\nworst_call = 5k")
    assert check["verdict"] == "fail" and 150_000 < check["found"] < 200_000


def test_a_partly_inlined_function_proves_no_budget(gate, firmware, cycspan):
    source = """volatile unsigned state;
        static inline __attribute__((always_inline)) void work(unsigned turns)
        { for (volatile unsigned i = 0; i < turns; i++) state++; }
        void (*volatile call)(unsigned) = work;
        int main(void) { call(1); work(1000); return 0; }"""
    (check,) = gate.budgets(cycspan.run(firmware(source)), "[function work]\nworst_call = 100")
    assert check["verdict"] == "unproven" and "inlined in main" in check["remark"]


def test_an_inlined_namesake_does_not_spoil_a_budget(gate, firmware, cycspan):
    source = """volatile unsigned state;
        struct Motor { __attribute__((noinline)) static void update() { state = state + 1; } };
        struct Led { static void update() { state = state * 3; } };
        int main() { Motor::update(); Led::update(); return 0; }"""
    new = cycspan.run(firmware(Source(source, "main.cc"), cflags=["-fno-exceptions"]))
    motor, led = gate.budgets(new, "".join(f"[function {name}::update]\nworst_call = 100\n"
                                           for name in ("Motor", "Led")))
    assert motor["verdict"] == "pass" and "inlined in main" in led["remark"]


def test_runs_to_different_counts_do_not_pass(gate, made):
    longer, shorter = (made(options=("--until", f"step:{count}")) for count in (40, 20))
    assert gate(longer, shorter).causes == ["end"] and gate(longer, longer)["passed"]


def test_a_board_profile_is_judged_without_its_hooks(gate, bench):
    def dump(turns):
        body = f"""volatile unsigned state;
            static void work(void) {{ for (volatile int i = 0; i < {turns}; i++) state++; }}
            static void rest(void) {{ for (volatile int i = 0; i < 3000; i++) state++; }}"""
        return bench.verified(program(body, "cysp_start(1000000); "
                                      "for (int i = 0; i < 20; i++) { work(); rest(); }"))

    old, new = dump(100), dump(120)
    assert old["source"] == "measured" and gate(new, old)["passed"]
    assert gate(old, new).failed == {"work"}
