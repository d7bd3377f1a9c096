# SPDX-License-Identifier: MIT
"""The source tarball, and the Debian package made from it. scripts/package runs this."""

import os
import re
import shutil
from pathlib import Path

import pytest

from release import assert_installed_works, repository
from toolchain import tool

TEST_TOOLS = r"arm-none-eabi-.*|clang.*|qemu.*|pytest.*|cmake|cmocka\.pc|(.*-)?[cg]\+\+.*"


def link_all_but_test_tools(folders, into):
    into.mkdir()
    for path in (path for folder in folders for path in Path(folder).glob("*")):
        if not re.fullmatch(TEST_TOOLS, path.name) and not os.path.lexists(into / path.name):
            (into / path.name).symlink_to(path)
    return into


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Runs a command as on a machine that has the build's packages and none of the tests'."""
    folder = tmp_path_factory.mktemp("plain")
    known = tool("pkg-config", "--variable=pc_path", "pkg-config").strip().split(":")
    programs = link_all_but_test_tools(["/usr/bin"], folder / "bin")
    libraries = link_all_but_test_tools(known, folder / "pkgconfig")
    return lambda where, *command: tool(
        "env", "-i", "-C", where, f"PATH={programs}", f"PKG_CONFIG_LIBDIR={libraries}",
        f"HOME={folder}", "LC_ALL=C.UTF-8", *command)


@pytest.fixture(scope="module")
def tarball(plain, tmp_path_factory):
    """`meson dist` also unpacks it, builds all of it and installs that."""
    source = tmp_path_factory.mktemp("dist") / "cycspan"
    repository(source)
    said = plain(source, "meson", "setup", "--buildtype=plain", "build")
    for missing in "cmocka found: NO", "arm-none-eabi-gcc found: NO", "clang found: NO":
        assert missing in said
    plain(source, "meson", "dist", "-C", "build")
    [made] = source.glob("build/meson-dist/*.tar.xz")
    return shutil.copy(made, tmp_path_factory.getbasetemp())


@pytest.fixture(scope="module")
def package(plain, tarball, tmp_path_factory):
    folder = tmp_path_factory.mktemp("debian")
    tool("tar", "-C", folder, "-xf", tarball)
    [source] = folder.iterdir()
    plain(source, "dpkg-buildpackage", "--no-sign")
    [made] = folder.glob("cycspan_*.deb")
    shutil.copy(made, tmp_path_factory.getbasetemp())
    shutil.rmtree(source)  # nothing installed may lean on it
    return made


def test_lintian_finds_nothing(package):
    [changes] = package.parent.glob("*.changes")
    tool("lintian", "--fail-on=error,warning", changes)


def test_the_package_works_where_it_is_unpacked(package, tmp_path):
    tool("dpkg-deb", "--extract", package, tmp_path / "root")
    prefix = tmp_path / "root/usr"
    for name in "man/man1/cycspan.1.gz", "zsh/vendor-completions/_cycspan":
        assert (prefix / "share" / name).is_file()
    assert "libunicorn2" in tool("dpkg-deb", "--field", package, "Depends")
    assert_installed_works(prefix, tmp_path)
