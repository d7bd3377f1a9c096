# SPDX-License-Identifier: MIT
"""A `cycspan capture` that runs while the test plays the board."""

import os
import select
import subprocess
import time
from typing import Any

from command import CYCSPAN, STUCK_AFTER_SECONDS, Profile


class Capture:
    """Use it in a `with`, so that a failing test leaves no process behind."""

    def __init__(self, *arguments: object):
        self.words = [str(word) for word in (CYCSPAN, "capture", *arguments, "--format", "json")]
        self.process = subprocess.Popen(self.words, stdin=subprocess.DEVNULL,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.said = ""

    def __enter__(self) -> "Capture":
        return self

    def __exit__(self, *_: Any) -> None:
        self.process.kill()
        self.process.wait()

    def await_text(self, text: str, times: int = 1) -> None:
        """Of standard error, which has the messages and the view."""
        assert self.process.stderr
        deadline = time.monotonic() + STUCK_AFTER_SECONDS / 4
        while self.said.count(text) < times:
            assert select.select([self.process.stderr], [], [], deadline - time.monotonic())[0]
            chunk = os.read(self.process.stderr.fileno(), 4096)
            assert chunk, f"it ended without saying {text!r}:\n{self.said}"
            self.said += chunk.decode()

    def end(self, status: int = 0) -> subprocess.CompletedProcess[str]:
        printed, said = self.process.communicate(timeout=STUCK_AFTER_SECONDS)
        self.said += said.decode()
        assert self.process.returncode == status, self.said
        return subprocess.CompletedProcess(self.words, status, printed.decode(), self.said)

    def profile(self) -> Profile:
        return Profile(self.end())


def view_rows(text: str, name: str) -> list[list[str]]:
    """The cells of the named row, in each refresh."""
    return [line.replace(",", "").split() for line in text.splitlines()
            if line.endswith(" " + name)]
