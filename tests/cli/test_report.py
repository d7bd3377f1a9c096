# SPDX-License-Identifier: MIT
"""Saved profiles: reading them, the table, and where the output goes."""

import json
import os
import resource
import subprocess

import pytest

from terminal import on_terminal


def row(name, address, cycles, **more):
    return {"name": name, "address": address, "calls": 2, "self_cycles": cycles,
            "total_cycles": cycles, "min_cycles": 11, "max_cycles": 13, "has_extremes": True,
            "flags": [], **more}


def counts(*selves):
    return [n and {"self": n, "total": n, "lower_bound": n == 77} for n in selves]


FULL = {
    "schema": 1, "source": "measured", "firmware": "app.elf", "build": "ab12", "cpu": "m55",
    "clock": "DWT CYCCNT", "clock_hz": 100_000_000, "time": "one_rate",
    "total": {"cycles": 1_000_000, "ns": 10_000_000}, "end": "fault", "end_reason": "bad read",
    "backtrace": ["filter at dsp.c:7", "main at main.c:3"],
    "losses": {"table_full": 3}, "statistics": {"table_slots": 256, "table_collisions": 0},
    "notes": ["A note."],
    "events": [{"name": "stalls", "available": True}, {"name": "misses", "available": False}],
    "contexts": [{"name": "main", "kind": "main", "cycles": 750_000, "has_peak_stack": True,
                  "peak_stack_bytes": 96},
                 {"name": "SysTick", "kind": "handler", "cycles": 250_000}],
    "functions": [
        row("main", 256, 250_000, min_cycles=0, max_cycles=0, has_extremes=False, flags=["open"],
            events=counts(5, None)),
        row("filter", 512, 750_000, file="dsp.c", line=6, call_site=260, self_ns=7, total_ns=8,
            events=counts(77, None))],
    "nodes": [{"parent": None, "function": 0, "context": 0, "calls": 1, "self_cycles": 250_000},
              {"parent": 0, "function": 1, "context": 1, "calls": 2, "self_cycles": 750_000}],
}


def text(**changes):
    return json.dumps({**FULL, **changes}, indent=1)


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "saved.json"
    path.write_text(text())
    return path


@pytest.fixture
def table(cycspan):
    return lambda *options, **changes: cycspan(
        "report", "-", *options, input=text(**changes)).stdout


def test_every_field_survives_and_a_second_trip_changes_no_byte(cycspan, saved):
    once = cycspan.report(saved)
    assert once == FULL
    assert cycspan.report("-", input=once.process.stdout).process.stdout == once.process.stdout


@pytest.mark.parametrize("count", [2**63 - 1, str(2**63), str(2**64 - 1)])
def test_large_counts_are_exact(cycspan, table, count):
    changes = {"total": {"cycles": count}}
    assert cycspan.report("-", input=text(**changes))["total"]["cycles"] == count
    assert f"{int(count):,} measured cycles" in table(**changes)


def test_the_contracts_keys_are_enough(cycspan):
    function = {"name": "f", "address": 2, "calls": 1, "self_cycles": 168, "total_cycles": 168,
                "min_cycles": 168, "max_cycles": 168, "self_instructions": 9, "flags": []}
    least = {"schema": 1, "source": "modelled", "cpu": "m4", "clock_hz": 168_000_000, "losses": {},
             "total": {"cycles": 168, "instructions": 9}, "functions": [function], "later": [1]}
    shown = cycspan("report", "-", input=json.dumps(least)).stdout
    assert "9 instructions" in shown
    assert shown.splitlines()[-1].split() == "100.0% 1 168 168 1.00 us 168 168 f".split()


def test_bom_crlf_and_blank_lines_change_nothing(cycspan, saved):
    saved.write_bytes(b"\xef\xbb\xbf\r\n" + text().replace("\n", "\r\n").encode() + b"\r\n\r\n")
    assert cycspan.report(saved) == FULL


@pytest.mark.parametrize("content, message", [
    ("", "is empty"),
    ("{}", 'no "schema"'),
    (text(schema=2), "use a newer cycspan"),
    (text()[:400], "damaged profile: line"),
    (text(source="guessed"), ".source is not a word"),
    (text(total={}), ".total.cycles is missing"),
    (text(losses={"x": 1.5}), ".losses.x must be a whole number"),
    (text(notes=[None]), ".notes[0] must be a string"),
    (text(functions=7), ".functions must be a list"),
    (text(functions=[row("f", 2, -1)]), ".functions[0].self_cycles must be a whole number"),
    (text(functions=[row("f", 2, 1, flags=["new"])]), ".functions[0].flags[0] is not a word"),
    (text(functions=[row("f", 2, 1, events=[])]), "one entry for each"),
    (text(functions=[row("f", 2, 1)]), ".nodes[1] must refer"),
    (text(nodes=FULL["nodes"][::-1]), ".nodes[0] must refer"),
], ids=lambda value: value[:24])
def test_a_bad_profile_gets_one_line(cycspan, content, message):
    done = cycspan("report", "-", input=content, status=2)
    assert message in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


@pytest.mark.parametrize("source", ["measured", "modelled", "sampled"])
def test_the_heading_says_what_kind_of_cycles_these_are(table, source):
    first, second = table(source=source).splitlines()[:2]
    assert first == f"app.elf on m55: 1,000,000 {source} cycles, 10.0 ms at 100 MHz"
    assert second.startswith(f"Cycles are {source}") and "DWT CYCCNT" in second


def test_the_table_leads_with_the_dearest_and_invents_no_figure(table):
    lines = [" ".join(line.split()) for line in table().splitlines()]
    start = lines.index("share calls self total self time min max flags function")
    assert lines[start + 1:start + 3] == [
        "75.0% 2 750,000 750,000 7.50 ms 11 13 lower_bound filter",
        "25.0% 2 250,000 250,000 2.50 ms - - open main"]
    assert {">=77 unavailable filter", "25.0% 250,000 - - handler SysTick", "- A note.",
            "Statistics: table_slots 256, table_collisions 0"} <= set(lines)
    assert lines[-3:] == ["Fault: bad read", "in filter at dsp.c:7", "from main at main.c:3"]


def test_time_follows_the_clock(table):
    assert "7.00 ns" in table(time="per_row") and "7.50 ms" not in table(time="per_row")
    assert " ms" not in table(time="unknown")


def test_rows_left_out_are_summed_and_their_flags_still_told(table):
    assert "1 more row with 25.0%" in table("--top", "1")
    assert "open (1 row)" in table("--top", "1")
    assert "more row" not in table("--top", "all")


@pytest.mark.parametrize("cause, cure", [
    ("table_full", "CYSP_CFG_FUNCTIONS"), ("stack_too_deep", "CYSP_CFG_DEPTH"),
    ("contexts_full", "CYSP_CFG_CONTEXTS"), ("damaged_line", "Dump again"), ("novel", "too low")])
def test_losses_come_with_their_cure(table, cause, cure):
    [line] = [line for line in table(losses={cause: 1200}).splitlines() if cause in line]
    assert "(1,200)" in line and cure in line


def test_namesakes_stay_apart(table):
    shown = table(functions=[row("init", 0x100, 1), row("init", 0x200, 2)])
    assert "init @0x100" in shown and "init @0x200" in shown


def test_names_cannot_steer_the_terminal(cycspan, table):
    bad = "a\x1b[2J\x9b\u202e\\xff"
    shown = table(functions=[row(bad, 2, 1)] * 2, firmware=bad, clock=bad, notes=[bad], cpu=bad,
                  losses={bad: 1}, statistics={bad: 1}, backtrace=[bad], end_reason=bad,
                  events=[{"name": bad, "available": True}],
                  contexts=[{"name": bad, "kind": "task", "cycles": 1}] * 2)
    shown += cycspan("report", "-", input=text(losses={bad: -1}), status=2).stderr
    assert shown.isascii() and shown.replace("\n", "").isprintable()
    assert r"a\x1b[2J\xc2\x9b\xe2\x80\xae\xff" in shown


@pytest.mark.parametrize("width", [50, 80, 132])
def test_the_table_fits_the_terminal_and_keeps_every_event(cycspan, saved, width):
    events = [{"name": f"event_number_{i}", "available": True} for i in range(9)]
    saved.write_text(text(events=events, functions=[
        row("n" * 300, i, 10**10, flags=["open"], events=counts(*[10**9] * 9)) for i in (2, 4)]))
    shown = on_terminal([cycspan.path, "report", saved], width)
    assert max(map(len, shown.splitlines())) == width
    assert all(event["name"] in shown for event in events)


def test_the_extension_chooses_the_format(cycspan, saved, tmp_path):
    cycspan("report", saved, "-o", tmp_path / "a.JSON")
    cycspan("report", saved, "-o", tmp_path / "a.txt")
    assert json.loads((tmp_path / "a.JSON").read_text()) == FULL
    assert (tmp_path / "a.txt").read_text() == cycspan("report", saved).stdout
    assert cycspan.report(saved, "-o", "/dev/stdout") == FULL
    assert "--format" in cycspan("report", saved, "-o", tmp_path / "a.jsno", status=2).stderr


def test_a_failed_write_keeps_the_old_file(cycspan, saved, tmp_path):
    old = tmp_path / "old.json"
    old.write_text("good")
    done = cycspan("report", saved, "-o", old, status=2,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert done.stderr == f"cycspan: cannot write {old}: File too large\n"
    assert old.read_text() == "good" and set(tmp_path.iterdir()) == {old, saved}


def test_a_replaced_file_keeps_its_link_and_permissions(cycspan, saved, tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.touch(0o640)
    link.symlink_to(real)
    cycspan("report", saved, "-o", link)
    assert link.is_symlink() and json.loads(real.read_text()) == FULL
    assert real.stat().st_mode & 0o777 == 0o640


def test_a_named_pipe_gets_the_report(cycspan, saved, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.json")
    with subprocess.Popen(["cat", pipe], stdout=subprocess.PIPE) as reader:
        cycspan("report", saved, "-o", pipe)
        assert json.loads(reader.stdout.read()) == FULL


def test_a_full_disk_or_closed_pipe_gets_one_line(cycspan, saved):
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "wb") as full, open(writer, "wb") as closed:
        for stream, cause in (full, "No space left on device"), (closed, "Broken pipe"):
            done = subprocess.run([cycspan.path, "report", saved], stdout=stream, text=True,
                                  stderr=subprocess.PIPE, check=False)
            assert done.returncode == 2
            assert done.stderr == f"cycspan: cannot write standard output: {cause}\n"


def test_the_input_is_never_overwritten(cycspan, saved):
    assert "overwrite" in cycspan("report", saved, "-o", saved, status=2).stderr
    assert saved.read_text() == text()


def test_keys_may_come_in_any_order(cycspan):
    backwards = json.dumps(dict(reversed(FULL.items())))
    assert cycspan.report("-", input=backwards) == FULL


@pytest.mark.parametrize("old, new, message", [
    ('"calls": 1', '"calls": one', "invalid token"), ("},\n  {", "}\n  {", "']' expected"),
    ('"nodes":', '"nodes"', "':' expected"), (' "nodes"', ' "notes": [], "nodes"', "duplicate"),
    ('],\n "nodes"', ']\n "nodes"', "'}' expected"), ("]\n}", "],\n}", "string or '}' expected"),
    ("]\n}", "]\n} x", "end of file expected"), ("}\n ]\n}", "},\n ]\n}", "unexpected token")])
@pytest.mark.parametrize("notes", [1, 60000])
def test_damage_is_found_at_its_line_in_a_file_of_any_size(cycspan, old, new, message, notes):
    before, found, after = text(notes=["é" * 15] * notes).rpartition(old)
    assert found
    damaged = before + new + after
    try:
        line = json.loads(damaged) and damaged[:damaged.rindex('"notes"')].count("\n") + 1
    except json.JSONDecodeError as error:
        line = error.lineno
    said = cycspan("report", "-", input=damaged, status=2).stderr
    assert f"damaged profile: line {line}: {message}" in said


def test_values_of_any_length_survive(cycspan):
    notes = ["é" * size for size in [*range(500, 530), *range(2030, 2060), 20000]]
    changed = {**FULL, "notes": notes}
    assert cycspan.report("-", input=json.dumps(changed, ensure_ascii=False)) == changed


def iterations(**second):
    part = {"context": 0, "function": 1, "caller": None, "start": 0, "end": 5}
    first = {"cycles": 9, "context": 0, "slices": [part, part]}
    return {"count": 2,
            "iterations": [first, {"slices": [part], "cycles": 7, "context": 1} | second]}


@pytest.mark.parametrize("slices, count", [({}, 1), ({"slices": []}, 0), ({"slices": None}, 0)])
def test_each_iteration_keeps_its_own_slices(cycspan, slices, count):
    loop = cycspan.report("-", input=text(loop=iterations(**slices)))["loop"]
    assert [(row["cycles"], len(row["slices"])) for row in loop["iterations"]] == [
        (9, 2), (7, count)]


@pytest.mark.parametrize("loop, message", [
    (iterations(slices=[{}]), ".loop.iterations[1].slices[0].context is missing"),
    (iterations(cycles="x"), ".loop.iterations[1].cycles must be"),
    (iterations(slices=3), ".loop.iterations[1].slices must be a list"),
    ({"iterations": iterations()["iterations"][0]}, ".loop.iterations must be a list"),
    ([iterations()], ".loop must be an object")])
def test_a_bad_iteration_is_named(cycspan, loop, message):
    assert message in cycspan("report", "-", input=text(loop=loop), status=2).stderr
