# SPDX-License-Identifier: MIT
"""`cycspan capture --serial`, on a pseudo-terminal."""

import fcntl
import os
import re
import signal
import subprocess
import termios
import time

import pytest

from live import Capture, view_rows
from terminal import on_terminal

ROUNDS = 4


class Port:
    """`path` is a link, as in /dev/serial/by-id, so it outlasts an unplugging."""

    def __init__(self, path):
        self.path = path
        self.plug()

    def plug(self):
        self.board, self.device = os.openpty()
        self.path.symlink_to(os.ttyname(self.device))

    def unplug(self):
        self.path.unlink()
        os.close(self.board)
        os.close(self.device)

    def await_reader(self):
        wait_until(lambda: not termios.tcgetattr(self.device)[3] & termios.ICANON)

    def send(self, data):
        self.await_reader()
        os.write(self.board, data)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def port(tmp_path):
    made = Port(tmp_path / "port")
    yield made
    if made.path.is_symlink():
        made.unplug()


def split_dumps(text):
    return re.findall(rb"@cysp1 \w+ 0 H.*?@cysp1 \w+ \w+ E [^\n]*\n", text.encode(), re.DOTALL)


def build(firmware, cycspan, after_round):
    elf = firmware("live_rounds.c", instrument=True,
                   cflags=[f"-DROUNDS={ROUNDS}", f"-DAFTER_ROUND={after_round}"])
    dumps = split_dumps(cycspan.run(elf).console)
    assert len(dumps) == ROUNDS
    return elf, dumps


@pytest.fixture(scope="module")
def board(firmware, cycspan):
    return build(firmware, cycspan, "DUMP")


def without_row(dump):
    """Drops the dump's first function."""
    return re.sub(rb"@cysp1 \w+ \w+ F [^\n]*\n", b"", dump, count=1)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_takes_the_first_whole_dump_and_logs_every_byte(board, port, cycspan, tmp_path, line_end):
    elf, dumps = board
    log = tmp_path / "uart.log"
    log.write_bytes(b"yesterday\n")
    noise = bytes(range(256))  # signals, flow control and erasing, if the port were not raw
    sent = (dumps[0][200:] + noise + without_row(dumps[1]) + dumps[2]).replace(b"\n", line_end)
    with Capture("--serial", port.path, "--elf", elf, "--log", log) as capture:
        for start in range(0, len(sent), 7):
            port.send(sent[start:start + 7])
        profile = capture.profile()
    assert (profile.function("often")["calls"], profile.function("seldom")["calls"]) == (300, 30)
    assert profile["losses"] == {}
    assert log.read_bytes().rstrip() == b"yesterday\n" + sent.rstrip()
    assert cycspan.report(log, "--elf", elf)["functions"] == profile["functions"]


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_sets_the_rate_and_puts_the_port_back(board, port, ending):
    found = termios.tcgetattr(port.device)
    found[2] |= termios.HUPCL
    termios.tcsetattr(port.device, termios.TCSANOW, found)
    with Capture("--serial", port.path, "--baud", "250k") as capture:
        port.await_reader()
        tcgets2 = 0x802C542A
        assert int.from_bytes(fcntl.ioctl(port.device, tcgets2, bytes(44))[40:], "little") == 250000
        if ending:
            capture.process.send_signal(ending)
            assert "interrupted before a profile came" in capture.end(2).stderr
        else:
            port.send(board[1][0])
            capture.end()
    found[2] &= ~termios.HUPCL  # so that DTR stays up
    assert termios.tcgetattr(port.device) == found
    os.set_blocking(port.board, False)
    with pytest.raises(BlockingIOError):
        os.read(port.board, 1)  # nothing was echoed to the board


@pytest.mark.parametrize("sent, message", [(b"", "nothing came from"),
                                           (b"\xfe\x80" * 9, "18 bytes came from")])
def test_times_out(port, sent, message):
    with Capture("--serial", port.path, "--timeout", "1") as capture:
        port.send(sent)
        done = capture.end(2)
    assert message in done.stderr and done.stdout == ""


@pytest.mark.parametrize("ending", ["unplugged", "interrupted", "silent"])
def test_saves_half_a_dump(board, port, tmp_path, ending):
    elf, dumps = board
    log = tmp_path / "log"
    half = dumps[0][:re.search(rb"@cysp1 \w+ \w+ C ", dumps[0]).start()]
    timeout = 1 if ending == "silent" else 60
    with Capture("--serial", port.path, "--elf", elf, "--log", log,
                 "--timeout", timeout) as capture:
        port.send(half)
        wait_until(lambda: log.read_bytes() == half)
        if ending == "unplugged":
            port.unplug()
        elif ending == "interrupted":
            capture.process.send_signal(signal.SIGINT)
        profile = capture.profile()
    assert profile.function("often")["calls"] == 100
    assert profile["losses"]["damaged_line"] >= 1
    assert "what came before that" in profile.console


def test_says_that_the_cable_went_before_anything_came(port):
    with Capture("--serial", port.path) as capture:
        port.await_reader()
        port.unplug()
        assert "was disconnected" in capture.end(2).stderr


def test_endless_damaged_dumps_do_not_hold_it_for_ever(board, port):
    with Capture("--serial", port.path, "--timeout", "0.5") as capture:
        port.await_reader()
        wait_until(lambda: os.write(port.board, without_row(board[1][0]))
                   and capture.process.poll() is not None)
        assert "no dump from" in capture.profile().console


def test_refuses_another_builds_elf(board, port, firmware):
    other = firmware("live_rounds.c", instrument=True)
    with Capture("--serial", port.path, "--elf", other, "--watch") as capture:
        port.send(board[1][0])
        done = capture.end(2)
    assert other.name in done.stderr and done.stdout == ""


def show(capture, port, dump):
    refreshes = capture.said.count(" often\n")
    time.sleep(0.01)
    port.send(dump)
    capture.await_text(" often\n", refreshes + 1)


def test_watch_shows_each_stretch_and_outlives_an_unplugging(board, port):
    elf, dumps = board
    with Capture("--serial", port.path, "--elf", elf, "--watch", "--interval", "1ms") as capture:
        show(capture, port, dumps[0])
        show(capture, port, without_row(dumps[1]) + dumps[2])
        port.unplug()
        capture.await_text("cannot open")
        port.plug()
        for dump in (dumps[1], dumps[3], dumps[0], dumps[0]):  # the last two follow reboots
            show(capture, port, dump)
        capture.process.send_signal(signal.SIGINT)
        profile = capture.profile()
    rows = view_rows(profile.console, "often")
    assert [int(row[2]) for row in rows] == [100, 200, 200, 200, 100, 100]
    assert [row[3] != "-" for row in rows] == [False, True, False, True, False, False]
    # 50 turns of a subtraction and a taken branch, and a few cycles around them
    assert all(150 <= int(row[4]) <= 160 for row in rows)
    assert profile.console.count("began again") == 2
    assert profile.function("often")["calls"] == 100


def test_a_rate_is_the_calls_over_the_stated_time(board, port):
    elf, dumps = board
    with Capture("--serial", port.path, "--elf", elf, "--watch", "--interval", "0.2",
                 "--count", 2) as capture:
        show(capture, port, dumps[0])
        time.sleep(0.5)
        port.send(dumps[3])
        said = capture.profile().console
    seconds = float(re.search(r"in the last ([\d.]+) s", said)[1])
    assert seconds >= 0.5
    assert int(view_rows(said, "often")[1][3]) == pytest.approx(300 / seconds, rel=0.02)


def test_watch_does_not_subtract_across_a_reset(firmware, cycspan, port):
    elf, dumps = build(firmware, cycspan, "DUMP_AND_RESET")
    with Capture("--serial", port.path, "--elf", elf, "--watch", "--interval", "1ms",
                 "--count", ROUNDS) as capture:
        for dump in dumps:
            show(capture, port, dump)
        said = capture.profile().console
    assert [int(row[2]) for row in view_rows(said, "often")] == [100] * ROUNDS


COUNTING = """
    #include "board.h"
    #include <cycspan.h>
    #include <cycspan/counters.h>
    int main(void)
    {
        cysp_start(168000000);
        cysp_counter_t drops = cysp_counter_alloc(CYSP_COUNTER_COUNT, "drops\\033[2J");
        for (int i = 1; i <= 30; i++) {
            cysp_counter_count(drops);
            if (i == 7 || i == 30) {
                cysp_dump(board_write, NULL);
            }
        }
        return 0;
    }
"""


def test_watch_shows_named_counters_as_text(firmware, cycspan, port):
    dumps = split_dumps(cycspan.run(firmware(COUNTING, core=True)).console)
    with Capture("--serial", port.path, "--watch", "--interval", "1ms", "--count", 2) as capture:
        port.send(dumps[0])
        capture.await_text("drops")
        time.sleep(0.01)
        port.send(dumps[1])
        said = capture.profile().console
    assert [row[0] for row in view_rows(said, "drops\\x1b[2J")] == ["7", "23"]


def test_watch_ranks_call_counts_and_gives_them_no_cycles(firmware, cycspan, port):
    elf = firmware("live_rounds.c", core=True, cflags=["-pg", "-DROUNDS=3", "-DAFTER_ROUND=DUMP"])
    dumps = split_dumps(cycspan.run(elf).console)
    with Capture("--serial", port.path, "--elf", elf, "--watch", "--interval", "1ms",
                 "--count", 2) as capture:
        show(capture, port, dumps[0])
        show(capture, port, dumps[2])
        said = capture.profile().console
    assert [row[:3] for row in view_rows(said, "often")] == [["-", "-", "100"], ["-", "-", "200"]]
    assert said.rindex(" often") < said.rindex(" seldom")


def test_watch_gives_the_usual_table_if_there_is_nothing_to_subtract(firmware, cycspan, port):
    elf = firmware("live_rounds.c", core=True, cflags=["-DROUNDS=1", "-DAFTER_ROUND=DUMP"])
    with Capture("--serial", port.path, "--watch", "--count", 1) as capture:
        port.send(cycspan.run(elf).console.encode())
        assert "No function hook ran" in capture.profile().console


def test_watch_redraws_a_terminal_and_saves_the_totals(board, port, cycspan, tmp_path):
    elf, dumps = board
    os.write(port.board, dumps[1])
    saved = tmp_path / "profile.json"
    shown = on_terminal([cycspan.path, "capture", "--serial", port.path, "--elf", elf, "--watch",
                         "-o", saved], width=50, interrupt_at="often")
    assert shown.startswith("\033[H\033[J")
    assert max(len(line) for line in shown[6:].splitlines()) <= 50
    assert cycspan.report(saved).function("often")["calls"] == 200


def test_a_log_that_cannot_be_written_fails_after_the_profile(board, port):
    with Capture("--serial", port.path, "--log", "/dev/full") as capture:
        port.send(board[1][0])
        done = capture.end(2)
    assert "could not be written" in done.stderr and '"functions"' in done.stdout


def test_refuses_what_is_no_free_port(cycspan, port, tmp_path):
    (tmp_path / "file").touch()
    fcntl.flock(port.device, fcntl.LOCK_EX)
    for path, message in [(tmp_path / "none", "check the cable"), (port.path, "another program"),
                          (tmp_path / "file", "not a serial port")]:
        assert message in cycspan("capture", "--serial", path, "--watch", status=2).stderr


@pytest.mark.parametrize("words, message", [
    ("", "either --serial"),
    ("--serial p --gdb h", "either --serial"),
    ("--gdb h", "needs --elf"),
    ("--gdb h --elf e --log l", "are for --serial"),
    ("--serial p --halt", "is for --gdb"),
    ("--serial p --count 2", "add --watch"),
    ("--serial p --baud 0", "not a baud rate"),
    ("--serial p --timeout nan", "not a time"),
    ("--serial p --timeout 2h", "not a time"),
    ("--serial p --log out.txt -o out.txt", "would overwrite"),
])
def test_bad_usage(cycspan, tmp_path, words, message):
    assert message in cycspan("capture", *words.split(), status=2, cwd=tmp_path).stderr


def test_a_reading_that_the_format_refuses_is_saved(cycspan, board, port, tmp_path):
    elf, dumps = board
    with subprocess.Popen([cycspan.path, "capture", "--serial", port.path, "--elf", elf, "-o",
                           "a.csv", "--section", "operators"], cwd=tmp_path,
                          stderr=subprocess.PIPE, text=True) as process:
        port.send(dumps[0])
        said = process.communicate(timeout=60)[1]
    [saved] = set(tmp_path.iterdir()) - {port.path}
    assert process.returncode == 2 and f"saved in {saved.name}" in said and "no operators" in said
    assert cycspan.report(saved)["functions"] == cycspan.report(
        "-", "--elf", elf, input=dumps[0].decode())["functions"]
