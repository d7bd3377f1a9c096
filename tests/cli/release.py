# SPDX-License-Identifier: MIT
"""The project's files as others get them, whether they come from a checkout or a tarball."""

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
