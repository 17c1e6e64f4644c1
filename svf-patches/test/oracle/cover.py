"""Demands that the solver's sets and verdict cover what the oracle finds in the same flows."""

import argparse
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

#: Each of these sends a small flow through code that a build keeps for large programs.
TUNINGS = {
    "a build's thresholds": [],
    "no copies, and constant searches for cycles": [
        "largest-copy=0",
        "steps-between-searches=1",
        "turns-of-busy-node=0",
    ],
    "tight limits": ["thorough-limit=3", "hasty-limit=1", "thorough-steps-per-statement=2"],
}
CALLERS = re.compile(r"^.*>")
MEMBER = re.compile(r"([^\[]+)(?:\[(-?\d+)(?:\+(\d+)n)?\])?")


def output(*command: str | Path) -> list[str]:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split("\n")


class Answer:
    """What the solver printed, with all the contexts of a function taken together."""

    def __init__(self, sets: list[str], verdict: list[str]) -> None:
        self.positions: dict[tuple[str, str], set[tuple[int, int]]] = defaultdict(set)
        self.facts: set[str] = set()
        self._read_sets(sets)
        self._read_verdict(verdict)

    def _read_sets(self, lines: list[str]) -> None:
        function = ""
        for line in lines:
            if line.startswith("context "):
                function = CALLERS.sub("", line.removeprefix("context "))
            holder, _, members = line.strip().removesuffix("}").partition(" = {")
            for member in members.split(", "):
                if not (parts := MEMBER.fullmatch(CALLERS.sub("", member))):
                    continue
                name, offset, stride = parts.groups("0")
                if holder == "blob":
                    self.facts.add(f"merged {name}")
                else:
                    self.positions[f"{function}:{holder}", name].add((int(offset), int(stride)))

    def _read_verdict(self, lines: list[str]) -> None:
        rows = [re.sub("[,:()]", "", line).split() for line in lines]
        pools = {row[1]: row[2:] for row in rows if row[:1] == ["pool"]}
        function = ""
        for row in rows:
            match row:
                case ["variant", _, name, *_]:
                    function = name
                case ["allocate", site, "unsafe", *_]:
                    self.facts.add(f"unsafe {function}{site}")
                case ["write", site, "unsafe", *_]:
                    self.facts.add(f"checked {function}{site}")
                case ["dispatch", site, *targets]:
                    if "foreign" in targets:
                        self.facts.add(f"gated {function}{site}")
                    if "pool" in targets:
                        targets += pools[targets[targets.index("pool") + 1]]
                    self.facts.update(f"calls {function}{site} {name}" for name in targets)
                case ["global", name, "unsafe", *_]:
                    self.facts.add(f"unsafe {name}")

    def covers(self, demand: str) -> bool:
        if not demand.startswith("points "):
            return demand in self.facts
        _, value, target, byte = demand.split()
        if f"merged {target}" in self.facts and self.positions[value, "blob"]:
            return True
        return any(
            (int(byte) - offset) % stride == 0 if stride else int(byte) == offset
            for offset, stride in self.positions[value, target]
        )


def misses(solver: list[str], flow: Path, demands: list[str]) -> Iterator[str]:
    for name, settings in TUNINGS.items():
        tuned = [*solver, *(word for setting in settings for word in ("--set", setting))]
        answer = Answer(output(*tuned, "--sets", flow), output(*tuned, "--verdict", flow))
        for demand in demands:
            if not answer.covers(demand):
                yield f"{flow}: with {name}, the solver misses: {demand}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solver", type=shlex.split, required=True)
    parser.add_argument("--oracle", type=shlex.split, required=True)
    parser.add_argument("--solving", type=Path, help="give the solver this flow instead")
    parser.add_argument("flows", type=Path, nargs="+")
    options = parser.parse_args()
    demanded = missed = 0
    # The oracle knows no parts of objects, and would demand the whole.
    for flow in (it for it in options.flows if "= lend " not in it.read_text()):
        demands = list(filter(None, output(*options.oracle, flow)))
        demanded += len(demands)
        for miss in misses(options.solver, options.solving or flow, demands):
            print(miss)
            missed += 1
    print(f"{len(options.flows)} flows, {demanded} demands, {missed} misses")
    return 1 if missed or not demanded else 0


if __name__ == "__main__":
    sys.exit(main())
