"""What there is to measure, from benchmarks/suites.toml."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..config import ROOT

SOURCE = ROOT / "benchmarks"


@dataclass(frozen=True)
class Program:
    suite: str
    name: str
    #: Only protection keys can confine it.
    gated: bool


@dataclass(frozen=True)
class Row:
    program: Program
    name: str
    #: If not 0, the calls through a gate in each iteration.
    round_trips: int = 0


@dataclass(frozen=True)
class Target:
    suite: str
    #: `time` or `memory`.
    ratio: str
    mean: float
    worst: float | None = None
    #: It concerns the rows whose names contain this.
    rows: str = ""


@cache
def _suites() -> dict[str, Any]:
    return tomllib.loads((SOURCE / "suites.toml").read_text())


def rows() -> list[Row]:
    return [
        Row(
            Program(suite, program, program in table.get("gated", ())),
            name,
            table.get("round-trips", 0),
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
    suites = {*_suites(), "domains"}
    return not filters or any(it == suite if it in suites else it in name for it in filters)
