# SPDX-License-Identifier: MIT
"""A small dump, written out by hand from docs/capture.md."""

import zlib


def line(body, version=1):
    text = f"@cysp{version} {body}"
    return f"{text}*{zlib.crc32(text.encode()):08x}\n"


HEADER = "H 0 5f5e100 100000000 5 410fc241 1001 20000000 300002710 0 0 0 =c0ffee"


def dump(number=1, leaf_calls="a"):
    bodies = [HEADER,
              f"F 101 205 0 {leaf_calls} 64 c8 5dc 5dc",
              "F 201 305 18 1 0 0 300000000 3000005dc",
              "F 301 209 3 2 7 9 -5 10",
              "F 0 0 8 0 0 0 1f4 0",
              "C 0 20001000 3000007cb =my%20task%2a",
              "S 1f45 100 3 0 2 7d 0 0 0 0 2 0 0",
              HEADER,
              "E 300002710 0"]
    return [line(f"{number:x}abcdef {index:x} {body}") for index, body in enumerate(bodies)]
