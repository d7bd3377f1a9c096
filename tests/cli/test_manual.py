# SPDX-License-Identifier: MIT
"""The manual's links lead somewhere, and its lists are whole. test_guides.py runs its examples."""

import html
import re
from functools import cache

import pytest

from toolchain import ROOT, tool

README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
INCLUDE = ROOT / "core/include"


def text_of(name):
    return (ROOT / name).read_text()


def quoted(text):
    return set(re.findall(r"`<?([\w./*-]+)", text))


@cache
def rendered(page):
    return tool("cmark-gfm", "--extension", "table", page)


def links_of(page):
    links = re.findall(r'<(?:a href|img src)="([^"]*)"', rendered(page))
    return [link for link in links if "://" not in link]


def anchors_of(page):
    """As GitHub makes them."""
    titles = (html.unescape(re.sub(r"<.*?>", "", title)).lower()
              for title in re.findall(r"<h\d>(.*)</h\d>", rendered(page)))
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}


def target_of(page, link):
    name = link.partition("#")[0]
    return (page.parent / name).resolve() if name else page


def broken(page, links):
    def leads_somewhere(link):
        target, anchor = target_of(page, link), link.partition("#")[2]
        return target.exists() and (not anchor or anchor in anchors_of(target))

    return [link for link in links if not leads_somewhere(link)]


def test_every_link_leads_to_a_file_and_a_heading():
    assert [(page.name, link) for page in PAGES for link in broken(page, links_of(page))] == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# It's `a -b`\n\n    # Code\n\n[1](#its-a--b) [2\n2](a.md#code) ![3](b.png)\n")
    assert broken(page, links_of(page)) == ["a.md#code", "b.png"]


def test_every_page_that_the_source_names_exists():
    folders = [ROOT / name for name in ("core", "hal_sim", "host", "examples", "scripts", "zephyr")]
    named = tool("grep", "-rIohE", r"docs/[a-z/-]+\.md(#[a-z0-9-]+)?", *folders).split()
    assert broken(README, set(named)) == []


def test_every_file_that_the_manual_names_exists():
    names = set().union(*(quoted(page.read_text()) for page in PAGES))
    ours = re.compile(r"(bench|core|examples|fuzz|hal_sim|host|scripts|tests)/(?!.*NAME)")
    assert [name for name in names if ours.match(name) and not any(ROOT.glob(name))] == []


def test_the_index_leads_to_every_page():
    indexes = README, ROOT / "docs/formats.md"
    listed = {target_of(index, link) for index in indexes for link in links_of(index)}
    assert set(ROOT.glob("docs/**/*.md")) - listed == set()


def test_each_headline_figure_is_on_the_page_that_it_cites():
    rows = re.findall(r"(?m)^\| \[.*\]\((.*?)[#)].*\| (.*) \|$",
                      README.read_text().split("## Figures")[1].split("\n## ")[0])
    assert rows
    for page, claim in rows:
        for figure in re.findall(r"\d[\d.]*%?", claim):
            assert re.search(rf"(?<![\d.,]){re.escape(figure)}(?!\d)", text_of(page)), (page, claim)


def test_the_c_interface_lists_every_header_adapter_and_call():
    listed = quoted(text_of("docs/interface.md"))
    headers = list(INCLUDE.rglob("*.h"))
    assert {path.name for path in [*headers, *ROOT.glob("core/adapters/*")]} - listed == set()

    source = "".join(header.read_text() for header in headers if header.name != "port.h")
    calls = set(re.findall(r"CYSP_API\([^,]*,\s*(cysp_\w+)\(", source))
    calls |= set(re.findall(r"#define (cysp_\w+)\(", source))
    assert len(calls) > 60 and calls - listed == set()
    named = {name for name in listed if name.lower().startswith("cysp_")}
    assert named - set(re.findall(r"\w+", source)) == set()


@pytest.mark.parametrize("source, pattern", [
    ("core/include/cycspan/config.h", r"CYSP_CFG_\w+"),
    ("core/include/cycspan.h", r"CYSP_ERR_\w+")])
def test_the_cores_page_has_every_setting_and_status(source, pattern):
    names = set(re.findall(pattern, text_of(source)))
    assert names and names - quoted(text_of("docs/core.md")) == set()


def test_every_option_is_explained(cycspan):
    manual = "".join(page.read_text() for page in PAGES)
    commands = re.findall(r"(?m)^\| \[`(\w+)`\]", text_of("docs/command.md"))
    assert set(commands) == set(re.findall(r"(?m)^  ([a-z]+)  ", cycspan("--help").stdout))
    for command in commands:
        options = re.findall(r"(?m)^ {6}(--[\w-]+)", cycspan(command, "--help").stdout)
        assert [name for name in options if not re.search(f"`{name}[ `]", manual)] == []
