"""What there is to measure, from benchmarks/suites.toml."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..config import ROOT

SOURCE = ROOT / "benchmarks"
#: The suites that are not in that file.
DOMAINS, SERVICE = "domains", "service"


@dataclass(frozen=True)
class Program:
    suite: str
    name: str
    #: Only protection keys can confine it.
    gated: bool
    #: AddressSanitizer is timed beside it.
    sanitized: bool
    #: If not empty, the crate whose C is also timed in a WebAssembly sandbox.
    sandboxed: str
    #: Its baseline keeps glibc's `malloc`.
    glibc: bool
    #: An iteration takes seconds, so it gets few rounds and its instructions are not counted.
    slow: bool


@dataclass(frozen=True)
class Row:
    program: Program
    name: str
    #: If not 0, the calls through a gate in each iteration.
    round_trips: int = 0
    #: False if valgrind cannot run it.
    countable: bool = True


@dataclass(frozen=True)
class Target:
    suite: str
    #: The field of a result, without `_ratio`.
    ratio: str
    mean: float | None = None
    worst: float | None = None
    #: It concerns the rows whose names contain this.
    rows: str = ""


@cache
def _suites() -> dict[str, Any]:
    return tomllib.loads((SOURCE / "suites.toml").read_text())


def _program(suite: str, name: str, table: dict[str, Any]) -> Program:
    # The peers need a library's source.
    gated = name in table.get("gated", ())
    return Program(
        suite,
        name,
        gated,
        sanitized=table.get("sanitized", False) and not gated,
        sandboxed="" if gated else table.get("sandboxed", ""),
        glibc=table.get("glibc", False),
        slow=table.get("slow", False),
    )


def rows() -> list[Row]:
    return [
        Row(
            _program(suite, program, table),
            name,
            table.get("round-trips", 0),
            countable=name not in table.get("uncounted", ()),
        )
        for suite, table in _suites().items()
        for program, names in table["programs"].items()
        for name in names
    ]


def targets() -> list[Target]:
    tables = _suites().items()
    return [Target(suite, **each) for suite, table in tables for each in table.get("targets", ())]


def is_chosen(suite: str, name: str, filters: Sequence[str]) -> bool:
    """A filter is a suite's name, or else part of a row's."""
    suites = {*_suites(), DOMAINS, SERVICE}
    return not filters or any(it == suite if it in suites else it in name for it in filters)
