# SPDX-License-Identifier: MIT
"""A scripted GDB server on loopback. It keeps the state of a core that a real one would have."""

import contextlib
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

RAM = 0x20000000
DHCSR = 0xE000EDF0
CPUID = 0xE000ED00


def frame(body: bytes, start: bytes = b"$") -> bytes:
    return b"%s%s#%02x" % (start, body, sum(body) % 256)


def compress(body: bytes) -> bytes:
    """Run lengths, but for the two counts that would read as '#' and '$'."""
    def run(match: re.Match[bytes]) -> bytes:
        repeats = len(match[0]) - 1
        return match[0] if repeats in (6, 7) else match[1] + b"*" + bytes([repeats + 29])
    return re.sub(rb"(.)\1{3,97}", run, body)


@dataclass
class Server:
    """Each pass over the RAM finds the next of `moments` while the core runs, and then the last."""

    flash: bytes
    moments: Sequence[bytes]
    halts_on_connect: bool = False
    features: bytes = b"PacketSize=1000"
    registers: dict[int, int] = field(default_factory=dict)
    # Given a request and its sound reply, returns the bytes to send; None drops the connection.
    send: Callable[[bytes, bytes], bytes | None] = lambda request, reply: b"+" + frame(reply)

    is_halted: bool = False
    halts: int = 0
    connections: int = 0
    passes: int = 0
    first_read: tuple[int, int] | None = None
    requests: list[bytes] = field(default_factory=list)

    def __enter__(self) -> "Server":
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.thread = threading.Thread(target=self.serve, daemon=True)
        self.thread.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        self.listener.close()

    def halt(self) -> None:
        self.halts += not self.is_halted
        self.is_halted = True

    def serve(self) -> None:
        while True:
            try:
                connection, _ = self.listener.accept()
            except OSError:
                return
            self.connections += 1
            if self.halts_on_connect:
                self.halt()
            with connection, contextlib.suppress(ConnectionError):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.converse(connection)

    def converse(self, connection: socket.socket) -> None:
        is_continuing, reply = False, b""
        for request in split_requests(connection):
            self.requests.append(request)
            answer: bytes | None = b""
            if request == b"-":
                answer = frame(reply)
            elif request == b"\x03":
                self.halt()
                # As OpenOCD does, it reports a stop only to a client that is waiting for one.
                answer, is_continuing = frame(b"T02") if is_continuing else b"", False
            elif request == b"c":
                self.is_halted, is_continuing, answer = False, True, b"+"
            elif not is_continuing:
                reply = self.answer(request)
                answer = self.send(request, reply)
            if answer is None:
                return
            connection.sendall(answer)

    def answer(self, request: bytes) -> bytes:
        if request == b"qSupported":
            return self.features
        if request in (b"QNonStop:1", b"vCont;c") and b"QNonStop+" in self.features:
            self.is_halted &= request != b"vCont;c"
            return b"OK"
        if request.startswith(b"m"):
            address, size = (int(number, 16) for number in request[1:].split(b","))
            return self.read(address, size).hex().encode() or b"E01"
        return b""

    def read(self, address: int, size: int) -> bytes:
        words = {DHCSR: 0x00030003 if self.is_halted else 0x01000001, CPUID: 0x410FC241}
        if address in words | self.registers:
            return (words | self.registers)[address].to_bytes(4, "little")
        if address < RAM:
            return self.flash[address:address + size]
        self.first_read = self.first_read or (address, size)
        self.passes += (address, size) == self.first_read
        moment = self.moments[min(self.passes, len(self.moments)) - 1]
        return moment[address - RAM:address - RAM + size]


class Relay(Server):
    """Makes QEMU look like a probe that never halts: the core runs on between any two reads."""

    def __init__(self, address: str):
        super().__init__(b"", [], features=b"PacketSize=800")
        host, port = address.split(":")
        self.qemu = socket.create_connection((host, int(port)), timeout=60)
        self.qemu.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.replies = split_requests(self.qemu)
        next(self.replies)  # connecting has stopped it

    def __exit__(self, *_: Any) -> None:
        super().__exit__()
        self.qemu.close()

    def read(self, address: int, size: int) -> bytes:
        if address >= CPUID:
            return super().read(address, size)
        self.qemu.sendall(frame(b"m%x,%x" % (address, size)))
        reply = next(self.replies)
        self.qemu.sendall(frame(b"c"))
        time.sleep(0.001)
        self.qemu.sendall(b"\x03")
        next(self.replies)
        return bytes.fromhex(reply.decode())


def split_requests(connection: socket.socket) -> Iterator[bytes]:
    held = b""
    while chunk := connection.recv(4096):
        held += chunk
        while match := re.match(rb"\+*(?:([-\x03])|\$([^#]*)#..)", held):
            assert match[1] or match[0].endswith(frame(match[2]))
            held = held[match.end():]
            yield match[1] or match[2]
