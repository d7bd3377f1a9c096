# SPDX-License-Identifier: MIT
"""No semihosting call reaches outside the folder that --files names."""

import os

import pytest

from capped import GIB, grow
from toolchain import Source

# For each line of `paths`, makes every call that takes a path. Prints those that succeed.
PROGRAM = r"""#include "board.h"
char paths[8192] = "-";
static int ask(int operation, unsigned a, unsigned b, unsigned c, unsigned d)
{
    return board_semihost(operation, (const unsigned[]){a, b, c, d});
}
static void tell(const char *call, unsigned path, unsigned length)
{
    board_print(call), board_write(0, (const char *)path, length + 1);
}
int main(void)
{
    for (unsigned path = (unsigned)paths, length; *(char *)path; path += length + 1) {
        for (length = 0; ((char *)path)[length] != '\n'; length++) {}
        for (unsigned mode = 0; mode < 12; mode++) {
            int file = ask(0x01, path, mode, length, 0);
            if (file != -1) tell("open ", path, length), ask(0x02, file, 0, 0, 0);
        }
        if (!ask(0x0F, path, length, (unsigned)"taken", 5)) tell("move ", path, length);
        if (!ask(0x0F, (unsigned)"own", 3, path, length)) tell("replace ", path, length);
        if (!ask(0x0E, path, length, 0, 0)) tell("remove ", path, length);
        if (ask(0x12, path, length, 0, 0) != -1) tell("command ", path, length);
    }
    return 0;
}"""


@pytest.fixture
def folder(tmp_path):
    for name in "outside/empty", "folder/sub", "folder2":
        (tmp_path / name).mkdir(parents=True)
    for name in "outside/private", "folder2/private", "folder/own":
        (tmp_path / name).write_text("kept")
    for name, target in {"up": "..", "absolute": tmp_path / "outside", "sub/twice": "../up",
                         "file": "../outside/private", "dangling": "../outside/new"}.items():
        (tmp_path / "folder" / name).symlink_to(target)
    return tmp_path / "folder"


@pytest.fixture
def attempt(firmware, cycspan, folder, tmp_path_factory):
    def outside():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_text())
                for name in ("outside", "folder2") for path in (folder.parent / name).rglob("*")
                } | {"top": sorted(os.listdir(folder.parent))}

    def run(paths, *arguments):
        listed = tmp_path_factory.mktemp("paths") / "paths"
        listed.write_text("".join(f"{path}\n" for path in paths))
        before = outside()
        done = cycspan("run", firmware(Source(PROGRAM)), "--load", f"{listed}@paths", *arguments,
                       cwd=folder)
        assert outside() == before
        return done.stderr.splitlines()

    return run


def test_no_path_leads_out(attempt, folder):
    routes = ["..", "sub/../..", "./..//", folder.parent, f"{folder}/..", "up", "sub/twice"]
    ends = ["", "outside", "outside/private", "outside/new", "outside/empty", "folder2/private",
            "folder/own", "new"]
    paths = [f"{route}/{end}" for route in routes for end in ends]
    paths += ["..", "sub/../..", "absolute/private", "absolute/new", "up/",
              "../outside/private\0own"]
    assert attempt(paths, "--files", folder) == []
    assert (folder / "own").read_text() == "kept"


@pytest.mark.parametrize("link", ["file", "dangling"])
def test_a_link_that_leads_out_is_replaced_or_removed_and_never_followed(attempt, folder, link):
    assert attempt([link], "--files", folder) == [f"replace {link}", f"remove {link}"]


@pytest.mark.parametrize("moved, report", [("file", "taken"), ("sub", "taken/report")])
def test_a_link_cannot_be_moved_to_where_the_report_goes(attempt, folder, moved, report):
    (folder / "sub/report").symlink_to("../../outside/private")
    (folder / report).parent.mkdir(exist_ok=True)
    attempt([moved], "--files", folder, "-o", report)
    assert "main" in (folder / report).read_text()


def test_a_pipe_or_a_folder_inside_is_not_opened(attempt, folder):
    os.mkfifo(folder / "pipe")
    assert not [call for call in attempt(["pipe", "sub", "."], "--files", folder) if "open" in call]


def test_the_same_calls_work_inside_and_only_with_the_option(attempt, folder):
    assert attempt(["own", "sub/../new"]) == []
    assert attempt(["sub/../own"], "--files", folder) == ["open sub/../own"] * 12 + [
        "move sub/../own"]


def test_a_length_that_does_not_fit_is_an_error(firmware, cycspan, tmp_path):
    elf = firmware("""#include "board.h"
        int main(void) {
            int file = board_semihost(0x01, (const unsigned[]){(unsigned)"big", 0, 3});
            return file == -1 || board_semihost(0x0C, &file) != -1;
        }""")
    grow(tmp_path / "big", 4 * GIB + 5)
    cycspan("run", elf, "--files", tmp_path)
