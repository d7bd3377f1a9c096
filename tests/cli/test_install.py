# SPDX-License-Identifier: MIT
"""What `meson install` gives, and that the manifests agree. tests/release has the slow checks."""

import json
import re
import shlex
from pathlib import Path

import pytest

from release import assert_installed_works
from toolchain import MESON_BUILD, ROOT, tool


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    tool("meson", "install", "-C", MESON_BUILD, "--no-rebuild", "--destdir", root)
    [command] = root.rglob("bin/cycspan")
    return command.parents[1]


@pytest.fixture(scope="module")
def helps(cycspan):
    listed = cycspan("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return {name: cycspan(name, "--help").stdout for name in re.findall(r"(?m)^  (\w+)", listed)}


def options_in(help):
    return re.findall(r"(?m)^  (?:-\w,|   ) (--[\w-]+)", help)


def test_the_installed_copy_does_the_main_job(prefix, tmp_path):
    assert_installed_works(prefix, tmp_path)


def test_the_man_page_has_every_option_and_example(prefix, helps):
    page = prefix / "share/man/man1/cycspan.1"
    tool("mandoc", "-Tlint", "-Wwarning", page)
    shown = re.sub(".\b", "", tool("mandoc", "-Tascii", "-Owidth=200", page))
    sections = dict(re.findall(r"(?ms)^   cycspan (\w+) \[OPTION(.*?)(?=^ {0,3}\S)", shown))
    assert sections.keys() == helps.keys()
    for name, help in helps.items():
        for line in help.split("Examples:\n")[1].splitlines():
            assert line in sections[name]
        assert re.findall(r"(?m)^ {7}(?:-\w, )?(--[\w-]+)", sections[name]) == options_in(help)[:-1]


def bash(share, line):
    words = [word for word in re.split(r" |(=)", line) if word is not None]
    return tool("bash", "-c", f"""
        source /usr/share/bash-completion/bash_completion
        source {share}/bash-completion/completions/cycspan
        compopt() {{ :; }}  # it works only under readline
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)} COMP_WORDS=({shlex.join(words)})
        COMP_CWORD={len(words) - 1}
        _cycspan && printf '%s\\n' "${{COMPREPLY[@]}}" """).split()


def fish(share, line):
    said = tool("fish", "--no-config", "-c", f"""
        source {share}/fish/vendor_completions.d/cycspan.fish
        complete --do-complete {shlex.quote(line)}""")
    return [row.split("\t")[0].split("=")[-1] for row in said.splitlines()]


def zsh(share, line):
    """Zsh completes only on a terminal. This compadd also logs the matches that it adds."""
    Path("../setup.zsh").write_text(f"""
        fpath=({share}/zsh/site-functions $fpath)
        autoload compinit && compinit -u -d ../zcompdump
        compadd() {{
            local -a found
            [[ " ${{@[1,(i)(-|--)]}} " == *' -'[ADO]' '* ]] || builtin compadd -O found "$@"
            print -rl -- $found >> ../matches
            builtin compadd "$@"
        }}""")
    Path("../matches").write_text("")
    tool("timeout", "60", "zsh", "-fc", f"""
        zmodload zsh/zpty
        zpty shell zsh -f
        zpty -w shell 'source ../setup.zsh; PS1=RE""ADY'
        zpty -r shell said '*READY*'
        zpty -w shell {shlex.quote(line)}$'\\t\\x15''print FIN""ISHED'
        zpty -r shell said '*FINISHED*'""")
    return Path("../matches").read_text().split()


@pytest.mark.parametrize("shell", [bash, zsh, fish])
def test_each_shell_completes(prefix, helps, shell, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "work/stuff").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    Path("stm.ini").touch()

    def offered(line):
        return {word.rstrip("/=") for word in shell(prefix / "share", f"cycspan {line}")}

    assert offered("ver") == offered("help ver") == {"verify"}
    assert offered("--ver") == {"--version"}
    for name, help in helps.items():
        assert offered(f"{name} --") == set(options_in(help))
    assert offered("run --cpu m0") == offered("verify a.elf --cpu=m0") == {"m0", "m0plus"}
    assert offered("report --format js") == {"json"}
    assert offered("run --chip stm") == {"stm32f103", "stm32f407", "stm.ini"}
    assert offered("diff --accept cl") == {"clock"}
    assert offered("run --top a") == {"all"}
    assert offered("run --cpu m4 st") == offered("run -o st") == {"stm.ini", "stuff"}
    assert offered("run --files st") == {"stuff"}
    assert offered("run --until st") == set()


def test_debian_asks_for_the_packages_that_the_scripts_install():
    listed = tool("bash", "-c", f'source "{ROOT}/scripts/common.sh"; echo "${{build_packages[@]}}"')
    field = re.search(r"(?s)Build-Depends:(.*?)\n\S", (ROOT / "debian/control").read_text())[1]
    named = {entry.split()[0] for entry in field.split(",") if entry.strip()}
    assert named - {"debhelper-compat"} == set(listed.split()) - {"gcc", "libc6-dev"}


def test_every_manifest_has_the_commands_version(cycspan):
    version = cycspan("--version").stdout.split()[1]
    assert json.loads((ROOT / "library.json").read_text())["version"] == version
    assert (ROOT / "debian/changelog").read_text().startswith(f"cycspan ({version}) ")
