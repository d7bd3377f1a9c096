# SPDX-License-Identifier: MIT
"""The web page, in Chromium."""

import json

import pytest
from selenium.webdriver.common.keys import Keys

from browser import Browser
from pages import flat, function, node, profile, save
from toolchain import ROOT, Source

TABS = ["flame", "functions", "source", "timeline", "counters", "operators", "details"]


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.close()


@pytest.fixture
def show(chromium, cycspan, tmp_path):
    """Opens the page of a profile or a command. It must raise no error, and ask for nothing."""
    page = tmp_path / "report.html"

    def write_and_open(*command, tab="", status=0):
        if isinstance(command[0], dict):
            command = ("report", save(tmp_path / "profile.json", command[0]), *command[1:])
        cycspan(*command, "-o", page, status=status)
        chromium.open(page, tab)
        return chromium

    chromium.set_screen()
    chromium.requests()
    yield write_and_open
    assert chromium.complaints() == []
    assert chromium.requests() == {page.as_uri()}


@pytest.fixture
def dump_of(firmware, cycspan, tmp_path):
    """Runs firmware, and gives the command that reports its dump."""
    def run(*sources, **options):
        elf = firmware(*sources, **options)
        cycspan("run", elf, "--console", tmp_path / "log")
        return "report", tmp_path / "log", "--elf", elf
    return run


def column(rows, heading):
    return [row[heading] for row in rows]


def tour(page):
    """The text of every view."""
    texts = {}
    for tab in page.script("return [...document.querySelectorAll('[role=tab]')]"):
        name = page.script("arguments[0].click(); return location.hash.slice(1)", tab)
        texts[name] = page.text("body")
    return texts


def test_the_flame_graph_is_to_scale_and_zooms(show):
    page = show(profile())
    assert "10,000 modelled cycles" in page.text("header")
    assert "10.0 ms at 1 MHz" in page.text("header")
    assert "not counted on hardware" in page.text("header")
    assert page.hover(0.59, 2) == ["encode", "6,000 modelled cycles (60.0%)", "3,000 in itself",
                                   "3 calls"]
    assert page.hover(0.61, 2)[0] == page.hover(0.89, 2)[0] == "decode"
    assert page.hover(0.74, 3)[:2] == ["filter", "1,500 modelled cycles (15.0%)"]
    assert page.hover(0.76, 3) == page.hover(0.91, 2) == []
    assert page.hover(0.5, 1)[-1] == "open"

    page.click(0.7, 2)
    assert page.hover(0.01, 2)[0] == page.hover(0.99, 2)[0] == "decode"
    assert page.hover(0.49, 3)[0] == "filter" and page.hover(0.51, 3) == []
    assert page.table("calls to") == [{"calls to": "filter", "calls": "40"}]
    page.press("Reset")
    assert page.hover(0.01, 2)[0] == "encode"


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(show):
    page = show(profile())
    control = 2
    page.mouse("Wheel", 0.001, 2, deltaX=0, deltaY=-150, modifiers=control)
    assert page.hover(0.55, 3)[0] == "filter" and page.hover(0.65, 3) == []
    page.mouse("Pressed", 0.9, 2, button="left", clickCount=1)
    page.mouse("Moved", 0.1, 2, button="left", buttons=1)
    page.mouse("Released", 0.1, 2, button="left", clickCount=1)
    assert (page.hover(0.35, 2)[0], page.hover(0.45, 2)[0]) == ("encode", "decode")
    assert page.text(".status").startswith("all")


def pixel(page, across, row):
    return page.script("""const canvas = document.querySelector('canvas');
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
        copy.drawImage(canvas, 0, 0);
        return [...copy.getImageData(arguments[0] * canvas.width, 22 * arguments[1] + 3, 1, 1).data]
        """, across, row)


def test_the_keyboard_alone_searches_moves_and_zooms(show):
    page = show(profile())
    assert pixel(page, 0.2, 2)[3] == 255
    page.keys("/", "FILT")
    assert page.text("#found") == "1 function, 45.0% self, 45.0% with callees"
    assert pixel(page, 0.2, 3) == pixel(page, 0.7, 3) and pixel(page, 0.2, 2)[3] < 128
    for keys, selected in [(Keys.ENTER, "filter · 1,500"), ("n", "filter · 3,000"),
                           ("N", "filter · 1,500"), (Keys.UP, "decode"), (Keys.RIGHT, "decode"),
                           (Keys.LEFT, "encode"), (Keys.DOWN, "filter · 3,000")]:
        page.keys(keys)
        assert page.text(".status").startswith(selected)
    assert column(page.table("called by"), "calls") == ["60", "40"]
    page.keys(Keys.ENTER)
    assert page.hover(0.99, 3)[1].startswith("3,000")
    page.keys("--")
    assert page.hover(0.7, 3)[1].startswith("1,500")
    page.keys(Keys.ESCAPE, "/", "/^(main|..code)$/")
    assert page.text("#found") == "3 functions, 55.0% self, 100.0% with callees"
    page.keys(Keys.LEFT, "(")
    assert page.text("#found") == "not a regular expression"


def test_tab_reaches_every_control_and_arrows_change_the_view(show):
    page = show(profile())
    reached = []
    for _ in range(8):
        page.keys(Keys.TAB)
        reached.append(page.script("const at = document.activeElement;"
                                   "return at.ariaLabel || at.textContent"))
    assert reached == ["Dark theme", "Flame graph", "Search by name", "Zoom in", "Zoom out",
                       "Reset", "Flame graph", "function"]
    page.keys("2", Keys.LEFT, Keys.LEFT)
    assert page.text("[aria-selected=true]") == "Details"
    page.driver.back()
    assert page.text("[aria-selected=true]") == "Flame graph"


def test_the_table_sorts_and_filters(show):
    page = show(profile(), tab="functions")
    assert page.table("Functions")[1] == {
        "function": "encode", "share": "30.0%", "calls": "3", "self": "3,000", "total": "6,000",
        "self time": "3.00 ms", "min": "9", "max": "4,000", "flags": ""}
    for heading, first_letters in [("calls", "fdem"), ("calls", "medf"), ("function", "defm"),
                                   ("total", "mefd"), ("max", "emfd"), ("max", "emfd")]:
        page.press(heading)
        assert "".join(row["function"][0] for row in page.table("Functions")) == first_letters
    page.keys("/", "code", *[Keys.TAB] * 10, Keys.DOWN, Keys.ENTER)
    assert column(page.table("Functions"), "function") == ["encode", "decode"]
    assert page.text(".inspector h2") == "decode"


def test_a_long_table_grows_on_request(show):
    page = show(flat(*[function(f"f{i}", 2 * i, 1, i, i) for i in range(1, 151)]), tab="functions")
    assert "100 of 150 rows" in page.text()
    page.press("Show more")
    assert column(page.table("Functions"), "self") == [str(i) for i in range(150, 0, -1)]


def test_counts_stay_exact_to_64_bits_and_the_profile_can_be_saved(show, cycspan, tmp_path):
    big = [2**63 + 1, 2**53 + 2, 2**53 + 1, 10**15 - 1]
    rows = [function(name, 2 * i, str(2**64 - 1), str(n), str(n))
            for i, (name, n) in enumerate(zip(["a", "12345678901234567", "c", "d"], big))]
    content = profile(functions=rows[::-1], total={"cycles": str(sum(big))},
                      contexts=[{"name": "main", "kind": "main", "cycles": str(sum(big))}],
                      nodes=[node(None, i, 1, str(n)) for i, n in enumerate(big[::-1])])
    page = show(content)
    assert page.hover(0.5, 0)[1].startswith(f"{sum(big):,} ")
    assert column(page.table("Functions"), "self") == [f"{n:,}" for n in big]
    assert page.table("Functions")[1]["calls"] == "18,446,744,073,709,551,615"

    page.command("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path / "in"))
    page.keys("7")
    page.press("Save the profile as JSON")
    page.wait_for((tmp_path / "in/profile.json").exists)
    assert cycspan.report(tmp_path / "in/profile.json") == cycspan.report(tmp_path / "profile.json")


@pytest.mark.parametrize("name", [
    "</script><script>document.title='x'</script><img src=x onerror=alert(1)>",
    "<!--<script> \\\" \\u003c &lt; {{script}} `code`", "__proto__"])
def test_a_name_is_text_in_every_view(show, tmp_path, name):
    slices = [{"context": 0, "function": None, "label": name, "caller": 0, "start": 0, "end": 9}]
    operator = {"profiler": name, "position": 0, "tag": name, "runs": 1, "total_cycles": 9,
                "events": [{"name": name, "samples": 1, "count": 1}]}
    content = flat(
        function(name, 2, 1, 9, 9, file=name, line=1), firmware=name, cpu=name, clock=name,
        notes=[name], losses={name: 1}, statistics={name: 1}, end="fault", end_reason=name,
        backtrace=[name], contexts=[{"name": name, "kind": "task", "cycles": 9}],
        counters=[{"name": name, "kind": "count", "events": 1}], operators=[operator],
        loop={"count": 2, "iterations": [{"cycles": 9, "context": 0, "slices": slices}] * 2,
              "causes": [{"context": 0, "function": 0, "caller": None, "cycles": 9}]})
    older = save(tmp_path / "old.json", profile())
    page = show("diff", older, save(tmp_path / "new.json", content))
    for tab in ["changes", *TABS]:
        page.script("document.getElementById(`tab-${arguments[0]}`).click()", tab)
        assert name in page.text(), tab
    assert page.text("#alerts").count(name) >= 4 and "Data was lost for" in page.text("#alerts")
    assert page.script("return [document.title, document.scripts.length, document.images.length]"
                       ) == [f"{name} – cycspan", 3, 0]


def test_unseen_codes_are_spelt_out_and_namesakes_stay_apart(show):
    page = show(flat(function("a\x1b[2J\u202eb", 2, 1, 9, 9), function("init", 4, 1, 2, 2),
                     function("init", 6, 1, 1, 1)))
    first, *twins = column(page.table("Functions"), "function")
    assert first == r"a\u{1b}[2J\u{202e}b"
    assert len(set(twins)) == 2 and all(name.startswith("init") for name in twins)


def test_the_policy_stops_any_other_script(show, tmp_path):
    page = show(profile())
    path = tmp_path / "report.html"
    path.write_text(path.read_text().replace("<main>", "<script>window.ran = 1</script><main>"))
    page.open(path)
    assert page.script("return window.ran") is None
    [complaint] = page.complaints()
    assert "Content Security Policy" in complaint
    assert "default-src 'none'" in page.find("[http-equiv]").get_attribute("content")


def test_doubts_stand_above_every_view_and_empty_views_say_why(show):
    content = profile(end="fault", end_reason="a read of 0x4", backtrace=["filter at dsp.c:7"],
                      losses={"table_full": 1234}, notes=["The core was guessed."])
    content["functions"][1]["flags"] = ["lower_bound"]
    texts = tour(show(content))
    assert list(texts) == TABS
    for text in texts.values():
        for words in ["Fault: a read of 0x4", "filter at dsp.c:7", "table_full (1,234)",
                      "Raise CYSP_CFG_FUNCTIONS", "lower_bound (1 row)", "The core was guessed."]:
            assert words in text
    for tab, words in [("source", "no source lines"), ("timeline", "no timeline"),
                       ("counters", "no named counters"), ("operators", "no operator events"),
                       ("details", "Still running at the end")]:
        assert words in texts[tab]


def test_a_sampled_profile_has_margins_and_no_calls(show):
    rows = [{"name": name, "address": n, "samples": n, "self_cycles": 100 * n, "margin_cycles": 50}
            for name, n in [("cold", 2), ("hot", 8)]]
    page = show(flat(*rows, source="sampled"))
    assert "no call tree" in page.text() and "each is an estimate" in page.text("header")
    assert page.hover(0.79, 1) == ["hot", "800 sampled cycles (80.0%)"]
    assert page.table("Functions")[0] == {"function": "hot", "share": "80.0%", "margin": "± 5.0%",
                                          "samples": "8", "self": "800", "self time": "800 µs"}


def test_call_counts_never_show_as_zero_cycles(show):
    rows = [{"name": name, "address": n, "calls": n, "untimed": True, "file": "a.c", "line": n}
            for name, n in [("outer", 2), ("inner", 40)]]
    arc = {"caller": "outer", "callee": "inner", "caller_address": 2, "callee_address": 40,
           "calls": 40}
    page = show(flat(*rows, source="measured", untimed=True, arcs=[arc], clock_hz=0))
    assert page.table("Functions") == [{"function": "inner", "calls": "40"},
                                       {"function": "outer", "calls": "2"}]
    page.press("inner")
    assert page.table("called by") == [{"called by": "outer", "calls": "40"}]
    texts = tour(page)
    assert "No function's cycles are known" in texts["flame"]
    assert not [tab for tab, text in texts.items() if "%" in text or "NaN" in text]


def test_arcs_keep_namesakes_apart(show):
    rows = [{"name": name, "address": address, "calls": 5, "untimed": True}
            for name, address in [("init", 0x10), ("log", 0x30)]]
    arcs = [{"caller": "init", "caller_address": address, "callee": "log", "callee_address": 0x30,
             "calls": calls} for address, calls in [(0x10, 3), (0x20, 2)]]
    page = show(flat(*rows, source="measured", untimed=True, arcs=arcs))
    page.press("log")
    assert [row["called by"] for row in page.table("called by")] == ["init @0x10", "init @0x20"]
    page.press("Details")
    assert [(row["caller"], row["callee"]) for row in page.table("Arcs")] == [
        ("init @0x10", "log"), ("init @0x20", "log")]


def test_events_snapshots_stacks_and_latency(show):
    events = [{"self": 7, "lower_bound": True}, None]
    page = show(flat(
        function("f", 2, 1, 9, 9, events=events, self_ns=1500), time="per_row",
        events=[{"name": "STALL", "available": True}, {"name": "REFILL", "available": False}],
        snapshots=[{"name": "fft", "spans": 2, "cycles": 30, "min_cycles": 10, "max_cycles": 20,
                    "events": [{"name": "REFILL", "available": False}]}],
        stacks=[{"context": "main", "was_running": True, "calls": ["f", "main"]}],
        last_events=[{"cycles_before": 5, "context": "main", "kind": "enter", "name": "f"}],
        latency={"up_to_1_us": 3, "over_1000_us": 1}))
    [row] = page.table("Functions")
    assert [row[key] for key in ["STALL", "REFILL", "self time", "flags"]] == [
        "≥ 7", "unavailable", "1.50 µs", "lower_bound"]
    page.keys("5")
    assert page.table("Latency")[1] == {"latency": "over 1000 µs", "events": "1", "share": "25.0%"}
    page.keys("7")
    assert page.table("Snapshots")[0]["max"] == "20"
    assert page.table("Events of snapshots")[0]["count"] == "unavailable"
    assert page.table("Last events")[0]["event"] == "enter"
    assert "Stack of main, which was running" in page.text()


def test_a_profile_with_nothing_in_it(show):
    texts = tour(show(flat()))
    assert "No function was recorded" in texts["functions"]
    assert not [tab for tab, text in texts.items() if "NaN" in text or "undefined" in text]


def test_recursion_100000_deep(show):
    depth = 100_000
    page = show(profile(
        functions=[function("again", 2, depth - 1, depth - 1, depth), function("end", 4, 1, 1, 1)],
        nodes=[node(i - 1 if i else None, int(i == depth - 1), 1, 1) for i in range(depth)],
        contexts=[{"name": "main", "kind": "main", "cycles": depth}], total={"cycles": depth}))
    page.keys("/", "end", Keys.ENTER)
    page.settle()
    assert page.hover(0.5, 25)[:2] == ["end", "1 modelled cycles (<0.1%)"]
    assert page.hover(0.5, 24)[:2] == ["again", "2 modelled cycles (<0.1%)"]


def contrast(page, name, background):
    """By WCAG's formula, between two of the theme's colours."""
    def luminance(colour):
        digits = page.script("return getComputedStyle(document.body)"
                             ".getPropertyValue(`--${arguments[0]}`)", colour)[1:]
        parts = bytes.fromhex(digits if len(digits) == 6 else "".join(2 * d for d in digits))
        linear = [c / 3294.6 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in parts]
        return 0.05 + sum(w * c for w, c in zip([0.2126, 0.7152, 0.0722], linear))
    dark, light = sorted([luminance(name), luminance(background)])
    return light / dark


def test_both_themes_are_legible_and_a_narrow_screen_needs_no_sideways_scroll(show, chromium):
    chromium.set_screen(360, 700, "dark")
    page = show(flat(function("very_long_" * 30, 2, 1, 2**60, 2**60, file="dir/" * 50, line=1)))
    boxes = [*(f"warm-{i}" for i in range(8)), *(f"series-{i}" for i in range(6)), "neutral",
             "main", "task", "handler", "sleep", "span", "match", "worse-1", "better-1"]
    pairs = [*(("text", box) for box in boxes), ("faint", "page"), ("accent", "page"),
             ("warn", "warn-soft"), ("bad", "bad-soft"), ("good", "good-soft")]
    for other_theme, is_dark in [("Light theme", True), ("Dark theme", False)]:
        assert [pair for pair in pairs if contrast(page, *pair) < 4.5] == []
        assert (sum(pixel(page, 0.99, 0)[:3]) < 384) == is_dark
        page.press(other_theme)
    for number in "1234567":
        page.keys(number)
        assert page.script("return document.documentElement.scrollWidth") <= 360


def test_source_lines_have_their_cycles(show, firmware, cycspan, tmp_path):
    source = tmp_path / "spin.c"
    source.write_text("""static inline void pause(unsigned turns) {
    __asm volatile(".syntax unified; 1: subs %0, #1; bne 1b" : "+l"(turns) : : "cc");
}
__attribute__((noinline)) void wait(void) {
    pause(1000);
}
int main(void) { wait(); return 0; }
""")
    elf = firmware(source, cpu="m0")
    page = show("run", elf, "--embed-source", tmp_path, tab="functions")
    page.press("wait")
    page.press("spin.c:4")
    assert page.script("return document.activeElement.dataset.line") == "4"
    # By Arm's table for the M0, a subtraction takes 1 cycle, and a branch 3 if it is taken.
    page.find("[data-line='2'] button").click()
    subtract, branch = page.table("Instructions")[-2:]
    assert (subtract["cycles"], branch["cycles"]) == ("1,000", "2,998")
    assert branch["stall cycles"] == "branch refill 1,998"
    assert "bne 1b" in page.text("[data-line='2']")
    assert "+4,000" in page.text("[data-line='5']")
    call, body = (float(page.text(f"[data-line='{line}'] .heat").rstrip("%")) for line in (5, 2))
    assert call >= body > 90 and " 5 (" in " ".join(page.text(".hottest").split())

    page = show("run", elf, tab="source")
    page.press("spin.c")
    assert "--embed-source" in page.text() and "wait" in page.text("[data-line='2']")
    assert "bne 1b" not in (tmp_path / "report.html").read_text()


def test_contexts_in_the_flame_graph_are_named_as_in_the_tree(show):
    page = show(profile(
        contexts=[{"name": "main", "kind": "main", "cycles": 6000},
                  {"name": "[sleep]", "kind": "sleep", "cycles": 4000}],
        functions=[function("main", 2, 1, 6000, 6000), function("[sleep]", 0, 0, 4000, 4000)],
        nodes=[node(None, 0, 1, 6000), node(None, 1, 0, 4000, context=1)]))
    assert [page.hover(across, 1)[0] for across in (0.3, 0.8)] == ["main (thread)", "asleep"]


def test_a_long_file_opens_at_its_hottest_line(show):
    rows = [function(f"f{i}", 2 * i, 1, 1 + 99 * (i == 900), 1, file="big.c", line=i)
            for i in range(1, 2001)]
    page = show(flat(*rows), tab="source")
    assert "no cycles by line" in page.text() and "100" in page.text("[data-line='900']")
    page.press("Later lines")
    assert page.script("return document.activeElement.dataset.line") == "1200"


def test_the_worst_iteration_by_task_and_interrupt(show, dump_of, cycspan):
    example = ROOT / "examples/control_loop"
    tasks = Source((example / "tasks.c").read_text(), "tasks.c", ["-fno-instrument-functions"])
    command = dump_of(example / "main.c", tasks, instrument=True, config={"TRACE": 256},
                      cflags=["-DCAUSE=PREEMPTING_TASK", f"-I{example}"])
    saved = cycspan.json(*command)
    worst, typical = saved["loop"]["iterations"]
    for index, context in enumerate(saved["contexts"]):
        assert context["cycles"] == sum(turn["end"] - turn["start"] for turn in worst["turns"]
                                        if turn["context"] == index)
    page = show(*command)
    assert "Cause: task telemetry ran in its place" in page.text()
    assert page.table("Causes")[0]["function"] == "compress_log"
    assert page.hover(0.6, 1) == [] and page.hover(0.6, 4)[0] == "control_step in control"
    assert pixel(page, 0.6, 4) != pixel(page, 0.2, 4), "it is pale while it is preempted"
    page.keys("/", "compress", Keys.ENTER)
    assert page.text(".status").startswith("compress_log in telemetry")
    page.press(f"Typical iteration (no. {typical['number']:,})")
    assert page.text(".status").startswith(f"{typical['cycles']:,} measured cycles")
    assert page.text("#found") == "0 found"


TICKS = """
    #include "board.h"
    static volatile unsigned ticks;
    void SysTick_Handler(void) { ticks++; }
    __attribute__((noipa)) unsigned now(void) { return ticks; }
    int main(void) { board_start_systick(PERIOD); while (now() < COUNT) {} return 0; }"""


def test_a_whole_run_by_task_and_interrupt(show, firmware):
    page = show("run", firmware(TICKS, cflags=["-DPERIOD=1000", "-DCOUNT=5"]), tab="timeline")
    page.keys("/", "SysTick")
    starts = []
    for key in [Keys.ENTER, *"nnnn"]:
        page.keys(key)
        starts.append(int(page.text(".status").split()[-1].replace(",", "")))
    assert [b - a for a, b in zip(starts, starts[1:])] == pytest.approx([1000] * 4, abs=4)
    page.press("Calls")
    assert "ends at" not in page.text() and "left out" not in page.text()


def test_a_long_run_says_what_its_timeline_lacks(show, firmware, cycspan, tmp_path):
    elf = firmware(TICKS, cflags=["-DPERIOD=1000000", "-DCOUNT=1500"])
    page = show("run", elf, tab="timeline")
    assert "The timeline ends at cycle" in page.text() and "are left out" in page.text()
    assert f"{cycspan.run(elf)['total']['cycles']:,} modelled" in page.text("header")
    assert (tmp_path / "report.html").stat().st_size < 2_000_000


def test_a_counters_histogram(show, dump_of):
    page = show(*dump_of(ROOT / "examples/counters/main.c", adapters=["px4"]))
    cycle, _, spikes = page.table("Named counters")
    assert (cycle["events"], cycle["budget"], spikes["mean"]) == ("500", "30.0 µs", "–")
    bins = page.table("Bins")
    assert sum(map(int, column(bins, "samples"))) == 500 and "another moment" not in page.text()
    assert bins[-1]["samples"] == spikes["events"] == cycle["overruns"]
    usual, slow, budget = (page.find(kind).rect for kind in [".bin", ".bin.over", ".budget"])
    assert usual["x"] < budget["x"] < slow["x"] and usual["height"] > slow["height"] > 0


def test_operators_in_the_order_of_the_network(show, dump_of, cycspan):
    command = dump_of(*sorted((ROOT / "examples/network").glob("*.c")), core=True)
    operators = cycspan.json(*command)["operators"]
    page = show(*command)
    assert [(row["operator"], row["total"]) for row in page.table("Operators")] == [
        (row["tag"], f"{row['total_cycles']:,}") for row in operators]
    assert column(page.table("Tags"), "runs") == ["24", "24", "12"]
    assert page.find(".strip > span").rect["width"] / page.find(".strip").rect["width"] == (
        pytest.approx(operators[0]["total_cycles"] / sum(column(operators, "total_cycles")), 0.01))


def test_old_against_new(show, tmp_path):
    newer = json.loads(json.dumps(profile(total={"cycles": 11_000})))
    newer["functions"][1].update(self_cycles=3000, total_cycles=4500)
    newer["functions"][2].update(self_cycles=2500, total_cycles=5500)
    newer["nodes"][1]["self_cycles"], newer["nodes"][3]["self_cycles"] = 3000, 2500
    budgets = tmp_path / "budgets.ini"
    budgets.write_text("[function encode]\nworst_call = 3000\n")
    page = show("diff", save(tmp_path / "old.json", profile()), save(tmp_path / "new.json", newer),
                "--fail-over", "3%", "--budget-file", budgets, status=1)
    assert page.text("#alerts").startswith("Failed")
    assert [[row[key] for key in ["gate", "old", "new", "change"]]
            for row in page.table("Changes")] == [["FAIL", "1,500", "3,000", "+1,500"],
                                                  ["ok", "3,000", "2,500", "-500"]]
    assert "dearer calls" in page.table("Changes")[0]["function"]
    assert page.table("Budgets")[0]["gate"] == "FAIL"
    page.press("All")
    assert len(page.table("Changes")) == 4
    page.keys("2")
    page.settle()
    (red, _, blue, _), (less_red, _, more_blue, _) = pixel(page, 0.8, 2), pixel(page, 0.3, 2)
    assert red > blue and less_red < more_blue
