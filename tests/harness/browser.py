# SPDX-License-Identifier: MIT
"""Opens reports in Chromium, as files, and uses them as a person would."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

from command import STUCK_AFTER_SECONDS

OFFLINE = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
           "--disable-background-networking", "--disable-component-update",
           "--host-resolver-rules=MAP * ~NOTFOUND"]
ROW_HEIGHT = 22


def program(name: str) -> str:
    """From the variable of that name in capitals, or else from PATH."""
    path = os.environ.get(name.upper()) or shutil.which(name)
    assert path, f"no {name}: install it, or set {name.upper()} to its path"
    return path


class Browser:
    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in OFFLINE + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(program("chromedriver")), options=options)

    def close(self) -> None:
        self.driver.quit()

    def command(self, name: str, **arguments: object) -> Any:
        return self.driver.execute_cdp_cmd(name, arguments)

    def set_screen(self, width: int = 1280, height: int = 900, theme: str = "light") -> None:
        self.command("Emulation.setDeviceMetricsOverride", width=width, height=height,
                     deviceScaleFactor=1, mobile=False)
        self.command("Emulation.setEmulatedMedia",
                     features=[{"name": "prefers-color-scheme", "value": theme}])

    def open(self, page: Path, tab: str = "") -> None:
        self.driver.get("about:blank")
        self.driver.get(f"{page.resolve().as_uri()}#{tab}")
        self.settle()

    def script(self, text: str, *arguments: object) -> Any:
        return self.driver.execute_script(text, *arguments)

    def settle(self) -> None:
        """Waits until what has been done so far is on the screen."""
        self.script("return new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def wait_for(self, condition: Callable[[], bool]) -> None:
        WebDriverWait(self.driver, STUCK_AFTER_SECONDS, 0.02).until(lambda _: condition())

    def keys(self, *keys: str) -> None:
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def find(self, selector: str) -> Any:
        return self.driver.find_element("css selector", selector)

    def press(self, label: str) -> None:
        """Clicks the first button with this text."""
        self.script("return [...document.querySelectorAll('button')]"
                    ".find(button => button.textContent === arguments[0])", label).click()

    def text(self, selector: str = "#panel") -> str:
        return str(self.script("return document.querySelector(arguments[0]).innerText", selector))

    def table(self, label: str) -> list[dict[str, str]]:
        """The rows that are shown, each by its columns' headings."""
        headings, *rows = self.script(
            "return [...document.querySelector(`table[aria-label='${arguments[0]}']`).rows]"
            ".map(row => [...row.cells].map(cell => cell.textContent))", label)
        return [dict(zip(headings, row)) for row in rows]

    def place(self, across: float, row: int) -> dict[str, float]:
        """On the screen: a part of the way across the chart, in one of its rows."""
        box = self.script("return document.querySelector('canvas').getBoundingClientRect()")
        return {"x": box["x"] + across * box["width"], "y": box["y"] + (row + 0.5) * ROW_HEIGHT}

    def mouse(self, kind: str, across: float, row: int, **more: object) -> None:
        self.command("Input.dispatchMouseEvent", type=f"mouse{kind}", **self.place(across, row),
                     **more)

    def hover(self, across: float, row: int) -> list[str]:
        """The lines of the tip there."""
        self.mouse("Moved", across, row)
        self.settle()
        return self.text(".tip").splitlines()

    def click(self, across: float, row: int) -> None:
        for kind in ["Pressed", "Released"]:
            self.mouse(kind, across, row, button="left", clickCount=1)

    def complaints(self) -> list[str]:
        """Since the last call: script errors, and whatever the page's policy has had to block."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self) -> set[str]:
        """Since the last call: every address that a report has asked for, with no fragment."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        return {event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"
                and event["params"]["documentURL"].startswith("file:")}
