# SPDX-License-Identifier: MIT
"""Runs a command on a pseudo-terminal."""

import contextlib
import os
import signal
import subprocess
import termios
from collections.abc import Sequence


def on_terminal(command: Sequence[object], width: int = 80, interrupt_at: str | None = None,
                **variables: str) -> str:
    """Returns all that the command showed, which must succeed. Ctrl-C follows `interrupt_at`."""
    screen, device = os.openpty()
    termios.tcsetwinsize(device, (24, width))
    environment = {name: value for name, value in os.environ.items() if name != "COLUMNS"}
    environment |= {"TERM": "xterm", "NO_COLOR": "1", **variables}
    shown = b""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                          stdout=device, stderr=device, env=environment) as process:
        os.close(device)
        with contextlib.suppress(OSError):  # Linux reports the other side's closing as an error
            while chunk := os.read(screen, 4096):
                shown += chunk
                if interrupt_at and interrupt_at.encode() in shown:
                    process.send_signal(signal.SIGINT)
                    interrupt_at = None
    os.close(screen)
    assert process.returncode == 0, shown
    return shown.decode().replace("\r\n", "\n")
