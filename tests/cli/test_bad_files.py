# SPDX-License-Identifier: MIT
"""Every command, given each kind of file that it cannot read, and nowhere to write."""

import os
import random
import re
import shutil

import pytest

from capped import capped, refusal
from toolchain import ROOT, gcc_driver, tool

SAVED = ROOT / "tests/saved/1"
ELF, LOG, PROFILE = SAVED / "functions.elf", SAVED / "functions.log", SAVED / "run.json"
RUN = ["--cpu", "m55", "--console", "/dev/null"]
BAD = object()

# Each place where a command takes a file, and a file that would do there.
PLACES = {
    "run": (["run", BAD], ELF),
    "verify": (["verify", BAD], ELF),
    "check": (["check", BAD], ELF),
    "report --elf": (["report", LOG, "--elf", BAD], ELF),
    "capture --elf": (["capture", "--serial", "no-such-port", "--elf", BAD], ELF),
    "report": (["report", BAD], PROFILE),
    "diff OLD": (["diff", BAD, PROFILE], PROFILE),
    "diff NEW": (["diff", PROFILE, BAD], PROFILE),
    "diff --budget-file": (["diff", PROFILE, "--budget-file", BAD], None),
    "run --chip": (["run", ELF, "--chip", BAD], None),
    "report --swo": (["report", BAD, "--swo", "--console", "/dev/null"], None),
}


@pytest.fixture(scope="module")
def bad_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bad")
    (folder / "empty").touch()
    (folder / "text").write_text("int main(void) { return 0; }\n")
    (folder / "noise").write_bytes(b"\x89PNG" + random.Random(1).randbytes(50_000))
    (folder / "directory").mkdir()
    (folder / "dangling").symlink_to("absent")
    (folder / "loop").symlink_to("loop")
    (folder / "zeros").symlink_to("/dev/zero")
    (folder / "random").symlink_to("/dev/urandom")
    tool(*gcc_driver("m4", "none", False), "-xc", "-c", folder / "text", "-o", folder / "unlinked")
    tool("arm-none-eabi-ar", "rc", folder / "library", folder / "unlinked")
    shutil.copy("/bin/true", folder / "foreign")
    return [*sorted(folder.iterdir()), folder / "absent"]


@pytest.mark.parametrize("place", PLACES)
def test_a_file_that_cannot_be_read_gets_one_line_that_names_it(bad_files, tmp_path, place):
    words, good = PLACES[place]
    cut = []
    for size in (1, 17, 52, 1000, -2) if good else ():
        cut.append(tmp_path / f"cut{size}")
        cut[-1].write_bytes(good.read_bytes()[:size])
    for path in bad_files + cut:
        if (place, path.name) == ("run --chip", "empty"):
            continue  # a chip of which nothing is known
        said = refusal(*(path if word is BAD else word for word in words), mib=512, cwd=tmp_path)
        assert path.name in said or (place, path.name) == ("capture --elf", "foreign"), said


def test_check_refuses_a_file_of_debugging_information(tmp_path):
    tool("arm-none-eabi-objcopy", "--only-keep-debug", ELF, tmp_path / "split.debug")
    assert "split.debug has symbols but no code" in refusal("check", tmp_path / "split.debug")


def formats_of(command):
    return re.findall(r"\w+", refusal(command, "--format", "?").partition("choose from")[2])


def writers():
    yield from (["report", PROFILE, "--format", name] for name in formats_of("report"))
    yield from (["diff", PROFILE, PROFILE, "--format", name] for name in formats_of("diff"))
    yield from (["run", ELF, *RUN], ["check", ELF], ["report", LOG, "--list-dumps"], ["--help"],
                ["--version"], ["run", "--help"], ["verify", ELF, *RUN])
    for command in "run", "verify":  # the write that fails is not the command's last act
        yield [command, ELF, "--cpu", "m55", "--console", "-", "-o", "/dev/null"]


def test_a_full_disk_or_a_closed_pipe_gets_one_line():
    commands = list(writers())
    assert len(commands) > 20
    for words in commands:
        with open("/dev/full", "w") as full:
            assert "No space left" in refusal(*words, stdout=full)
        reader, writer = os.pipe()
        os.close(reader)
        assert "Broken pipe" in refusal(*words, stdout=writer)
        os.close(writer)


def test_a_run_ends_when_neither_its_console_nor_its_report_can_be_written(firmware):
    elf = firmware('#include "board.h"\nint main(void) { for (;;) board_print("again\\n"); }')
    with open("/dev/full", "w") as full:
        assert "No space left" in refusal("run", elf, "--console", "-", stdout=full)
        capped("run", elf, status=2, stdout=full, stderr=full)


def test_a_file_that_cannot_be_finished_is_left_as_it_was(tmp_path):
    """A limit on the size of files stands in for a disk that fills."""
    kept = tmp_path / "kept"
    for words in (words for words in writers() if "--format" in words):
        kept.write_text("as it was")
        assert "File too large" in refusal(*words, "-o", kept, file_bytes=40)
        assert kept.read_text() == "as it was" and os.listdir(tmp_path) == ["kept"]
        assert "No space left" in refusal(*words, "-o", "/dev/full")


def test_messages_that_cannot_be_written_change_no_status():
    with open("/dev/full", "w") as full:
        capped("report", "absent", status=2, stderr=full)
        assert "leaf" in capped("run", ELF, "--cpu", "m55", "--top", "all", stderr=full).stdout
