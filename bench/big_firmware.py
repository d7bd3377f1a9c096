# SPDX-License-Identifier: MIT
"""Generates firmware with any number of functions, each of which runs a few times."""

from pathlib import Path

from toolchain import Options, Source, build

IN_A_FILE = 500
ROUNDS = 3


def module(number: int, count: int, is_cxx: bool) -> Source:
    """A binary tree of calls. Each function has a loop, and a helper inlined into it."""
    def name(index: int) -> str:
        return f"Stage<{index}, unsigned>::step" if is_cxx else f"module{number}_step{index}"

    lines = ["__attribute__((no_instrument_function, always_inline))",
             "static inline unsigned mix(unsigned x) { return x * 2654435761u ^ x >> 15; }"]
    if is_cxx:
        lines += [f"namespace module{number} {{",
                  "template <int N, typename T> struct Stage { static T step(T); };"]
    for index in reversed(range(count)):
        lines += [f"{'template <>' * is_cxx} __attribute__((noinline)) unsigned {name(index)}"
                  "(unsigned x) {",
                  f"    for (unsigned i = 0; i < (x & 3); i++) x = mix(x) + {index % 200};",
                  *(f"    x += {name(callee)}(x);"
                    for callee in (2 * index + 1, 2 * index + 2) if callee < count),
                  f"    return x + {number + 1};", "}"]
    entry = f"unsigned enter{number}(unsigned x) {{ return {name(0)}(x) + 1; }}"
    lines += [f'extern "C" {entry}', "}"] if is_cxx else [entry]
    return Source("\n".join(lines), f"module{number}.{'cc' if is_cxx else 'c'}",
                  ["-fno-exceptions"])


def make(elf: Path, functions: int, is_cxx: bool = False, instrument: bool = False) -> Path:
    """With `instrument`, the firmware prints the core's dump."""
    modules = [module(number, min(IN_A_FILE, functions - first), is_cxx)
               for number, first in enumerate(range(0, functions, IN_A_FILE))]
    main = "\n".join([
        "#include <board.h>", "#include <cycspan.h>",
        *(f"unsigned enter{number}(unsigned);" for number in range(len(modules))),
        "volatile unsigned result;",
        "CYSP_NO_INSTRUMENT int main(void) {", "cysp_start(168000000);" * instrument,
        f"for (int round = 0; round < {ROUNDS}; round++) {{",
        *(f"result = enter{number}(result);" for number in range(len(modules))), "}",
        "cysp_stop(); cysp_dump(board_write, 0);" * instrument, "board_exit(0); }"])
    if not instrument:
        return build(elf, [*modules, main], Options(opt="-O1"))
    rows = min(functions * 5 // 4 + 8, 65535)
    return build(elf, [*modules, main], Options(
        opt="-O1", instrument=True, core_flags=["-O2", f"-DCYSP_CFG_FUNCTIONS={rows}"],
        memory={"FLASH_SIZE": 16 << 20, "RAM_SIZE": 8 << 20}))
