"""generate.py FOLDER FIRST COUNT: writes one random flow for each seed from FIRST on."""

import random
import sys
from pathlib import Path

GLOBALS = ["@state size=32", "@list size=16", "@table size=24 constant", "@part size=16"]
#: The number of each function's parameters, which is also its signature.
FUNCTIONS = {"f": 1, "g": 1, "h": 2, "k": 2}
JOINS = ["%join0", "%join1"]
#: How often each statement is chosen. Each capital stands for a choice that `Body.fill` makes.
STATEMENTS = {
    "N = slot size=O S": 4,
    "N = heap S": 2,
    "N = heap size=O S": 1,
    "N = global G": 2,
    "N = function F": 1,
    "N = shift V A": 4,
    "N = shift V offset=-8 may-leave": 1,
    "copy V into J": 4,
    "copy V into J A": 1,
    "N = load V A Z": 7,
    "store V into V A Z": 9,
    "move V into V size=M": 3,
    "N = untrust V S": 1,
    "write V S": 3,
    "N = field @part of V": 0.3,
    "stand-in @part for V": 0.3,
    "call C -> (N) S": 3,
    "dispatch D H S": 2,
    "N = function F\n  dispatch L S": 1,
}
#: These soon put everything in the blob, so most flows have none.
ESCAPES = {
    "escape V S": 0.6,
    "expose V S": 0.6,
    "N = unknown": 0.3,
    "N = external": 0.3,
    "dispatch D how=foreign S": 0.3,
    "dispatch D how=callback S": 0.3,
}
CHOICES = {
    "O": ["8", "16", "24", "48"],
    "G": [line.split()[0] for line in GLOBALS],
    "F": list(FUNCTIONS),
    "J": JOINS,
    "A": [
        *["", "offset=8"] * 4,
        *["offset=16", "offset=4", "offset=-8", "stride=8", "stride=16", "stride=1"],
        *["offset=8 stride=16", "offset=8 stride=24", "stride=12"],
    ],
    "Z": ["", "", "", "size=16", "size=4"],
    "M": ["8", "16", "16", "24", "12", "0"],
    "H": ["", "how=virtual offset=8", "how=implied offset=16"],
}


class Body:
    def __init__(self, chance: random.Random, parameters: list[str]) -> None:
        self.chance = chance
        self.lines = ["%local = slot size=32 !local", "%block = heap !block"]
        self.lines += ["copy %local into %join0", "copy %block into %join1"]
        self.first = [*parameters, *JOINS, "%local", "%block"]
        self.values = list(self.first)

    def value(self) -> str:
        # Favouring a few that are not empty makes loads meet stores.
        return self.chance.choice(self.chance.choice([self.first, self.values]))

    def arguments(self, count: int) -> str:
        return f"({', '.join(self.value() for _ in range(count))})"

    def fill(self, letter: str, new: str) -> str:
        callee, count = self.chance.choice(list(FUNCTIONS.items()))
        return {
            "N": new,
            "V": self.value(),
            "S": f"!s{len(self.lines)}",
            "C": callee + self.arguments(count),
            "D": f"{self.value()}{self.arguments(count)} -> (%join0) signature={count}",
            "L": f"{new}{self.arguments(count)} -> (%join1) signature={count}",
        }.get(letter) or self.chance.choice(CHOICES.get(letter, [letter]))

    def add(self, pattern: str) -> None:
        new = f"%v{len(self.lines)}"
        self.lines.append("".join(self.fill(letter, new) for letter in pattern))
        if "N" in pattern:
            self.values.append(new)


def flow(seed: int) -> str:
    chance = random.Random(seed)
    weights = STATEMENTS | (ESCAPES if seed % 3 == 0 else {})
    lines = ["program budget=150"] if seed % 7 == 0 else []
    lines += [f"global {each}" for each in GLOBALS]
    lines += ["init {", "  %table = global @table", "  %list = global @list"]
    lines += ["  store %list into %table"]
    for offset, name in ((8, "f"), (16, "h")):
        lines += [f"  %{name} = function {name}", f"  store %{name} into %table offset={offset}"]
    lines.append("}")
    for name, count in {"main": 0, **FUNCTIONS}.items():
        parameters = [f"%p{number}" for number in range(count)]
        body = Body(chance, parameters)
        length = chance.randint(4, 12) if count else chance.randint(15, 40)
        for pattern in chance.choices(list(weights), list(weights.values()), k=length):
            body.add(pattern)
        for target in (*JOINS, "%result"):
            body.add(f"copy V into {target}")
        role = f"signature={count} address-taken table-offsets=8,16" if count else "entry"
        role += " c-abi" if name == "k" else ""
        lines.append(f"function {name}({', '.join(parameters)}) -> (%result) {role} {{")
        lines += [*(f"  {line}" for line in body.lines), "}"]
    return "\n".join([*lines, ""])


def main() -> None:
    folder, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(first, first + count):
        (folder / f"{seed}.flow").write_text(flow(seed))


if __name__ == "__main__":
    main()
