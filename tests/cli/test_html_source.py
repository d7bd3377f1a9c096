# SPDX-License-Identifier: MIT
"""Which source text --embed-source puts in the web page."""

import os

import pytest

from pages import data_of, flat, function, profile, save

LINES = [f"/* line {number} */" for number in range(1, 41)]
LINES[9] = "void step(void) {"
SECRET = "step: hunter2\n" * 40


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    (folder / "src").mkdir(parents=True)
    (folder / "src/loop.c").write_text("\n".join(LINES))
    return folder


@pytest.fixture
def quote(cycspan, project, tmp_path):
    """The files that the page quotes, by path, and what the command said."""
    def run(content, folder=project):
        done = cycspan("report", save(tmp_path / "profile.json", content), "--format", "html",
                       "--embed-source", folder)
        assert "hunter2" not in done.stdout
        sources = data_of(done.stdout, "extras")["sources"]
        return {source["read_from"]: source for source in sources}, done.stderr
    return run


def defined_in(file, name="step", hot=(), **more):
    """`name` is defined at line 10, and has cycles on each (file, line) of `hot`."""
    return flat(
        function(name, 2, 1, len(hot) or 1, len(hot) or 1, file=str(file), line=10),
        files=[str(path) for path, _ in hot],
        locations=[{"file": i, "line": line, "inlined_at": None}
                   for i, (_, line) in enumerate(hot)],
        addresses=[{"address": 2 + 2 * i, "function": 0, "location": i, "cycles": 1}
                   for i in range(len(hot))], **more)


def test_nothing_is_quoted_unasked(cycspan, project, tmp_path):
    saved = save(tmp_path / "profile.json", defined_in(project / "src/loop.c"))
    done = cycspan("report", saved, "--format", "html", cwd=project)
    assert "void step" not in done.stdout and done.stderr == ""


def test_only_lines_near_those_that_ran_are_quoted_and_the_file_is_named(quote, project):
    path = project / "src/loop.c"
    (project / "src/unused.c").write_text(SECRET)
    files, said = quote(defined_in(path, hot=[(path, 30), (path, 39)]))
    wanted = [*range(10, 14), *range(27, 34), *range(36, 41)]
    assert files["src/loop.c"]["lines"] == [[number, LINES[number - 1]] for number in wanted]
    assert said == "cycspan: the page quotes 16 lines of src/loop.c\n"


@pytest.mark.parametrize("start, ending", [("\ufeff", "\r\n"), ("", "\r")])
def test_a_file_saved_another_way_gives_the_same_lines(quote, project, start, ending):
    path = project / "src/loop.c"
    content = defined_in(path, hot=[(path, 1), (path, 40)])
    clean = quote(content)
    path.write_bytes((start + ending.join(LINES) + ending).encode())
    assert quote(content) == clean


def test_odd_bytes_and_endless_lines(quote, project):
    path = project / "src/loop.c"
    path.write_bytes(b"\n" * 9 + b"step </script> \xb5s\n" + b"x" * 100_000)
    files, _ = quote(defined_in(path))
    assert files["src/loop.c"]["lines"] == [[10, r"step </script> \xb5s"], [11, "x" * 500 + "..."]]


@pytest.mark.parametrize("name", [
    "{tmp}/outside.c", "../outside.c", "src/../../outside.c", "{tmp}/project-private/key.c",
    "link.c", "linked/outside.c", "disguised.c", ".hidden/key.c", "src/.key.c", "key.pem", "key",
    "pipe.c", "folder.c"])
def test_a_profile_cannot_reach_any_other_file(quote, project, tmp_path, name):
    for path in [tmp_path / "outside.c", tmp_path / "project-private/key.c", project / "key.pem",
                 project / ".hidden/key.c", project / "src/.key.c", project / "key"]:
        path.parent.mkdir(exist_ok=True)
        path.write_text(SECRET)
    (project / "link.c").symlink_to(tmp_path / "outside.c")
    (project / "linked").symlink_to(tmp_path)
    (project / "disguised.c").symlink_to(project / "key.pem")
    (project / "folder.c").mkdir()
    os.mkfifo(project / "pipe.c")
    files, said = quote(defined_in(name.format(tmp=tmp_path)))
    assert files == {} and "not quoted" in said


@pytest.mark.parametrize("built_in", ["/builds/team/app/", "C:\\work\\app\\", "../"])
@pytest.mark.parametrize("name", ["step", "step.constprop.0", "dsp::Loop<3>::step(int) const"])
def test_a_build_from_elsewhere_finds_its_files(quote, project, built_in, name):
    (project / "a.h").write_text("inline\n")
    files, _ = quote(defined_in(f"{built_in}src/loop.c", name, hot=[(f"{built_in}a.h", 1)]))
    assert {path: file["is_doubtful"] for path, file in files.items()} == {
        "src/loop.c": False, "a.h": False}


def test_another_file_of_the_same_name_is_not_taken_for_it(quote):
    assert quote(defined_in("/opt/vendor/src/loop.c", "vendor_loop"))[0] == {}


@pytest.mark.parametrize("text", ["\n\n" + "\n".join(LINES), "short\n", ""])
def test_a_file_that_has_changed_is_marked(quote, project, text):
    (project / "src/loop.c").write_text(text)
    files, said = quote(defined_in(project / "src/loop.c"))
    assert files["src/loop.c"]["is_doubtful"] and "seems to have changed" in said


def test_a_diff_quotes_the_new_profiles_files(cycspan, project, tmp_path):
    saved = save(tmp_path / "profile.json", defined_in(project / "src/loop.c"))
    page = cycspan("diff", saved, saved, "--format", "html", "--embed-source", project).stdout
    assert "void step" in page


def test_misuse_is_explained(cycspan, quote, project, tmp_path):
    assert "build with -g" in quote(profile())[1]
    saved = tmp_path / "profile.json"
    for command in [("report", saved), ("diff", saved, saved)]:
        assert "-o report.html" in cycspan(*command, "--embed-source", project, status=2).stderr
    assert "is not a folder" in cycspan("report", saved, "--embed-source", saved, status=2).stderr
