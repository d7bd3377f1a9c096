# SPDX-License-Identifier: MIT
"""embed.py FILE... OUTPUT.c: joins the page's files, and writes them as C for the command."""

import base64
import hashlib
import re
import sys
from pathlib import Path


def joined(files: list[Path], suffix: str) -> str:
    return "".join(file.read_text("utf-8") for file in files if file.suffix == suffix)


def digest(text: str) -> str:
    """As a Content-Security-Policy names the one script or style that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def make_page(files: list[Path]) -> str:
    # As one module, the files see each other's names with no imports.
    script = re.sub(r"(?ms)^import .*?;\n", "", joined(files, ".js"))
    style = joined(files, ".css")
    parts = {"script": script, "script_digest": digest(script),
             "style": style, "style_digest": digest(style), "data": "{{data}}"}
    return re.sub(r"{{(\w+)}}", lambda name: parts[name[1]], joined(files, ".html"))


def c_string(name: str, text: str) -> str:
    return f"const unsigned char {name}[] = {{{','.join(map(str, text.encode()))},0}};\n"


def main(paths: list[Path]) -> None:
    *files, output = paths
    before, after = make_page(files).split("{{data}}")
    output.write_text('#include "export/html/page.h"\n' + c_string("html_before_data", before)
                      + c_string("html_after_data", after))


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
