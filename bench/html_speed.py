# SPDX-License-Identifier: MIT
"""Times the web page of large profiles in Chromium. docs/html.md gives the method."""

import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import big_profile
from browser import Browser
from command import CYCSPAN
from tables import judge, print_table

FUNCTIONS = 10_000
TURNS = 3
MOST_MS = 1000

SEARCH = "search.value = '{}'; search.dispatchEvent(new Event('input'))"
CLICK = "[...document.querySelectorAll('button')].find(each => each.textContent == '{}').click()"
STEPS = {
    "zoom": CLICK.format("Zoom in"),
    "search": SEARCH.format("12"),
    "the table": SEARCH.format("") + ";" + CLICK.format("Functions"),
    "sort by name": CLICK.format("function"),
    "the source": CLICK.format("Source"),
}
PAINTED = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
READY = "return performance.getEntriesByName('interactive').map(mark => mark.startTime)"


class Cost(NamedTuple):
    """In milliseconds. CPU time is that of all the page's threads."""

    cpu: float
    wall: float


def cpu_ms(browser: Browser) -> float:
    browser.command("Performance.enable")
    metrics = browser.command("Performance.getMetrics")["metrics"]
    return float(next(1000 * each["value"] for each in metrics if each["name"] == "ProcessTime"))


def use_page(page: Path, steps: dict[str, str]) -> list[Cost]:
    """In a new browser, so that nothing has been compiled or cached."""
    with closing(Browser()) as browser:
        browser.set_screen()
        browser.open(page)
        browser.wait_for(lambda: bool(browser.script(READY)))
        costs = [Cost(cpu_ms(browser), browser.script(READY)[0])]
        for step in steps.values():
            before = cpu_ms(browser)
            wall = browser.script(f"const start = performance.now(); {step}; {PAINTED};"
                                  "return performance.now() - start")
            costs.append(Cost(cpu_ms(browser) - before, wall))
        assert not browser.complaints()
    return costs


def measure(folder: Path, count: int) -> dict[str, Cost]:
    old, new = (big_profile.write(folder / f"{seed}.json", count, seed) for seed in (1, 2))
    report, diff = folder / "report.html", folder / "diff.html"
    subprocess.run([CYCSPAN, "report", new, "-o", report], check=True)
    subprocess.run([CYCSPAN, "diff", old, new, "-o", diff], check=True)
    turns = [use_page(report, STEPS) + use_page(diff, {}) for _ in range(TURNS)]
    return {name: Cost(min(cost.cpu for cost in costs), min(cost.wall for cost in costs))
            for name, *costs in zip(["open", *STEPS, "open a diff"], *turns)}


def main(folder: Path) -> int:
    folder.mkdir(exist_ok=True)
    one, ten = (measure(folder, count) for count in (FUNCTIONS, 10 * FUNCTIONS))
    shutil.rmtree(folder)
    print_table(f"Milliseconds until the result is on the screen, with {FUNCTIONS:,} functions",
                ["step", "CPU", "wall", "CPU at 10x", "wall at 10x"],
                *([name, *(f"{ms:,.0f}" for ms in (*one[name], *ten[name]))] for name in one))
    is_met = all(one[name].wall < MOST_MS and ten[name].wall < 10 * MOST_MS for name in one)
    target = f"each in under {MOST_MS} ms, and in ten times that at ten times the size"
    return 0 if judge(is_met, target) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
