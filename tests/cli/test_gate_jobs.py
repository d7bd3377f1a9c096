# SPDX-License-Identifier: MIT
"""The manual's CI jobs, and this project's own gate, each on a change that is slower."""

import json
import os
import re
import subprocess

import pytest
import yaml

from command import CYCSPAN
from toolchain import BOARD, ROOT, tool

GITHUB, GITLAB = map(yaml.safe_load, re.findall(
    r"^```yaml\n(.*?)^```$", (ROOT / "docs/gate-jobs.md").read_text(), re.M | re.S))
STEPS = {step.get("name"): step.get("run") for step in GITHUB["jobs"]["cycles"]["steps"]}
JOBS = {
    "github": (STEPS["Profile"] + STEPS["Compare"], GITHUB["jobs"]["cycles"]["env"], "cycles.md"),
    "gitlab": ("\n".join(GITLAB["cycles"]["script"]), GITLAB["cycles"]["variables"], "cycles.xml"),
}
MAKEFILE = f"""firmware.elf:
\tarm-none-eabi-gcc -mthumb -mcpu=cortex-m4 -O2 -g -ffreestanding -nostdlib -I{BOARD} \\
\t-T {BOARD}/board.ld {BOARD}/startup.c {ROOT}/tests/firmware/gate.c -Dstep=control_step \\
\t-DSTEPS=2000 -DBACKGROUND_TURNS=9 -DCHECKSUM_TURNS=%d -o $@
"""


def shell(command, folder, **environment):
    path = f"{CYCSPAN.parent}:{os.environ['PATH']}"
    return subprocess.run(["bash", "-e", "-c", command], cwd=folder, text=True, check=False,
                          env={**os.environ, **environment, "PATH": path},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("turns, status", [(29, 0), (36, 1)])
def test_a_job_fails_a_slower_change(tmp_path, job, turns, status):
    script, variables, report = JOBS[job]
    folder = tmp_path / "checkout"
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    tool("git", "init", folder)
    (folder / "budgets.ini").write_text("[function control_step]\nworst_call = 8k\n")
    for commit in 30, turns:
        (folder / "Makefile").write_text(MAKEFILE % commit)
        tool(*git, "add", ".")
        tool(*git, "commit", "-m", commit)
    done = shell(script, folder, RUN=variables["RUN"], TMPDIR=str(tmp_path),
                 CI_MERGE_REQUEST_DIFF_BASE_SHA="HEAD~")
    assert done.returncode == status, done.stdout
    assert bool(re.search(r"FAIL .* checksum", done.stdout)) == bool(status)
    assert "checksum" in (folder / report).read_text()


@pytest.mark.parametrize("comments, request_", [
    ([("Bot", "Coverage"), ("User", "### Cycles?")], "7/comments --method POST"),
    ([("Bot", "### Cycles of x"), ("Bot", "Coverage")], "comments/0 --method PATCH")])
def test_the_job_replaces_only_its_own_comment(tmp_path, comments, request_):
    (tmp_path / "comments").write_text(json.dumps([
        {"id": index, "user": {"type": kind}, "body": body}
        for index, (kind, body) in enumerate(comments)]))
    mock = 'gh() { if [[ $4 == --jq ]]; then jq "$5" comments; else echo "$@"; fi; }\n'
    done = shell(mock + STEPS["Comment"], tmp_path, GITHUB_REPOSITORY="a/b", NUMBER="7")
    assert done.stdout == f"api repos/a/b/issues/{request_} --field body=@cycles.md --silent\n"


def test_the_jobs_install_what_the_build_needs():
    listed = shell('source scripts/common.sh; echo "${build_packages[@]}"', ROOT).stdout.split()
    needed = {name for name in listed if re.match("lib(?!c6)|uthash|zlib|proto", name)}
    for install in STEPS["Install"], " ".join(GITLAB["cycles"]["before_script"]):
        assert len(needed) > 5 and needed <= set(install.split())


def test_our_gate_fails_a_slower_example(tmp_path):
    done = shell("scripts/gate jpeg", ROOT, CYCSPAN=str(CYCSPAN), GATE_FOLDER=str(tmp_path),
                 EXAMPLE_CFLAGS="-O1")
    assert done.returncode == 1 and re.search(r"FAIL .* stbi__resample_row_hv_2", done.stdout)
