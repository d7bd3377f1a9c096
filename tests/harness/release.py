# SPDX-License-Identifier: MIT
"""The project's files as others get them, whether they come from a checkout or a tarball."""

import json
import os
import shutil
from pathlib import Path

from toolchain import ROOT, tool


def _is_left_out(folder: str, names: list[str]) -> list[str]:
    """Git's own files, caches, and build folders of any name."""
    return [name for name in names
            if name in {".git", "__pycache__"} or Path(folder, name, "meson-private").is_dir()
            or (Path(folder) == ROOT and name.startswith("build"))]


def repository(folder: Path) -> str:
    """Makes a Git repository of the tree as it is now, and returns its URL."""
    shutil.copytree(ROOT, folder, ignore=_is_left_out, symlinks=True)
    git = ["env", f"GIT_CONFIG_GLOBAL={os.devnull}", "git", "-C", folder,
           "-c", "user.name=cycspan", "-c", "user.email=cycspan@example.org"]
    tool(*git, "init", "--initial-branch=main")
    tool(*git, "add", "--all")
    tool(*git, "commit", "--message=The tree under test")
    return folder.as_uri()


def assert_installed_works(prefix: Path, folder: Path) -> None:
    """Builds firmware and a host program from what is under the prefix, and profiles both."""
    examples, core = prefix / "share/doc/cycspan/examples", prefix / "share/cycspan/core"

    def run(*command: object) -> str:
        return tool("env", "-C", folder, f"PATH={prefix}/bin:{os.environ['PATH']}", *command)

    (folder / "Makefile").write_text(f"""
include {core}/cycspan.mk
CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m4 -O2 -g -ffreestanding -I{examples}/board
rtos.elf: $(wildcard {examples}/rtos/*.c) {examples}/board/startup.c $(CYCSPAN_OBJECTS)
\t$(CC) $(CFLAGS) $(CYCSPAN_INSTRUMENT) $^ -nostdlib -lgcc -Wl,--gc-sections -o $@ \\
\t  -T {examples}/board/board.ld
""")
    run("make", "-sj2")
    run("cycspan", "verify", "rtos.elf")
    assert "SysTick_Handler" in run("cycspan", "run", "rtos.elf", "--chip=mps2-an386", "--top=all")
    run("cycspan", "run", "rtos.elf", "-o", "profile.html")
    page = (folder / "profile.html").read_text()
    assert "SysTick_Handler" in page and "<script" in page

    [found] = prefix.rglob("pkgconfig")
    pkg_config = ["env", f"PKG_CONFIG_LIBDIR={found}", "pkg-config",
                  f"--define-variable=prefix={prefix}"]
    assert run(*pkg_config, "--variable=coredir", "cycspan-host").strip() == str(core)
    flags = run(*pkg_config, "--cflags", "--libs", "cycspan-host").split()
    run("gcc", "-O2", "-flto", "-finstrument-functions", examples / "host/main.c", *flags)
    (folder / "host.log").write_text(run("./a.out"))
    run("cycspan", "report", "host.log", "--elf", "a.out", "-o", "host.json")
    rows = json.loads((folder / "host.json").read_text())["functions"]
    assert [row["calls"] for row in rows if row["name"] == "fibonacci"] == [2 * 987 - 1]

    (folder / "sim.c").write_text("#include <cycspan_sim.h>\nstatic struct cysp_sim sim;\n"
                                  "int main(void) { cysp_sim_init(&sim, CYSP_SIM_M4); }\n")
    run("gcc", "sim.c", *run(*pkg_config, "--cflags", "--libs", "cycspan-sim").split())
