# SPDX-License-Identifier: MIT
"""Writes a C or C++ program from a seed, out of the pieces in tests/firmware/random.h."""

import random
from dataclasses import dataclass

# Whether the core has a row for such a function, and whether it stays one function for the machine.
KINDS = {
    "WHOLE": (True, True),
    "WHOLE CYSP_NO_INSTRUMENT": (False, True),  # only these can make tail calls
    "static": (True, False),
    "static inline": (True, False),
}
PERIODS = (150_000, 250_000)  # of SysTick, in cycles


@dataclass(frozen=True)
class Program:
    """Function `i` is named f{i}. Any line of a body that begins with two spaces may be removed."""

    text: str
    suffix: str
    kinds: list[str]

    def functions(self, trait: int) -> list[int]:
        return [index for index, kind in enumerate(self.kinds) if KINDS[kind][trait]]

    @property
    def hooked(self) -> list[int]:
        return self.functions(0)

    @property
    def whole(self) -> list[int]:
        return self.functions(1)


class Writer:
    def __init__(self, seed: int):
        self.dice = random.Random(seed)
        self.is_cxx = self.dice.random() < 0.4
        self.escapes = self.dice.random() < 0.7
        self.kinds = self.dice.choices(list(KINDS), [5, 3, 2, 2], k=self.dice.randint(4, 12))
        self.kinds[0] = "WHOLE"

    def any_function(self) -> str:
        return f"f{self.dice.randrange(len(self.kinds))}"

    def other_function(self, index: int) -> str:
        """A branch to a function's own entry is a loop, so none makes a tail call to itself."""
        count = len(self.kinds)
        if self.dice.random() < 0.35:
            return f"table[({index + 1} + roll(run, {count - 1})) % {count}]"
        return f"f{(index + self.dice.randrange(1, count)) % count}"

    def action(self, index: int) -> str:
        choices = {f"CALL({self.other_function(index)})": 6, f"CALL(f{index})": 1.5,
                   f"WORK({self.dice.choice([2, 30, 400])})": 2, "DIVIDE()": 1,
                   "SOMETIMES(4) { RAISE(); }": 0.7,
                   "SOMETIMES(2) { if (depth) { ESCAPE(); } }": 3.5 * self.escapes}
        return self.dice.choices(list(choices), list(choices.values()))[0]

    def statement(self, index: int) -> str:
        action = self.action(index)
        choices = {f"{action};": 5, f"SOMETIMES(2) {{ {action}; }}": 2,
                   f"REPEAT({self.dice.randint(2, 4)}) {{ {action}; }}": 1}
        catch = f"CATCH(CALL({self.any_function()}), {action});"
        choices |= {catch: 1.5 * self.escapes, f"REPEAT(3) {{ {catch} }}": 0.5 * self.escapes}
        return self.dice.choices(list(choices), list(choices.values()))[0]

    def function(self, index: int) -> str:
        lines = [self.statement(index) for _ in range(self.dice.randint(0 if index else 3, 4))]
        if self.is_cxx and self.dice.random() < 0.3:
            lines.insert(0, f"if (depth) {{ GUARD({self.any_function()}); {self.action(index)}; }}")
        if self.dice.random() < 0.6:
            lines.append(f"TAIL({self.other_function(index)});")
        return "\n".join([f"{self.signature(index)}\n{{ COUNT({index});",
                          *(f"  {line}" for line in lines), "return depth; }"])

    def signature(self, index: int) -> str:
        return f"{self.kinds[index]} uint32_t f{index}(struct run *run, uint32_t depth)"

    def handler(self, name: str, context: str, first: str = "") -> str:
        plain = self.dice.choice(["", "", "CYSP_NO_INSTRUMENT "])
        return (f"{plain}void {name}(void)\n{{ {first}\n"
                f"  launch({context}, {self.any_function()}, 3, 4);\n}}")

    def program(self, seed: int) -> Program:
        count, ticks = len(self.kinds), self.dice.randint(1, 12)
        depth = self.dice.choice([4, 8, 8, 20, 90])  # the last is deeper than the core's stack
        parts = [
            '#include "random.h"',
            'extern "C" {' if self.is_cxx else "",
            *(f"{self.signature(index)};" for index in range(count)),
            f"function *volatile table[] = {{{', '.join(f'f{i}' for i in range(count))}}};",
            *(self.function(index) for index in range(count)),
            self.handler("IRQ0_Handler", "RAISED"),
            self.handler("SysTick_Handler", "TIMER", f"if (!count_tick({ticks})) {{ return; }}"),
            "}" if self.is_cxx else "",
            f"CYSP_NO_INSTRUMENT int main(void)\n{{ begin({seed}, {self.dice.randint(*PERIODS)});",
            *(f"  launch(THREAD, f{first}, {depth}, 120);"
              for first in [0, 0, self.dice.randrange(count)]),
            f"return end({count}, {ticks}); }}\n",
        ]
        return Program("\n".join(parts), ".cc" if self.is_cxx else ".c", self.kinds)


def generate(seed: int) -> Program:
    return Writer(seed).program(seed)
