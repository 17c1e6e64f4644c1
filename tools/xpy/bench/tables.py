"""The results as Markdown, which reads well enough in a terminal."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from .builds import ASAN, BRANCH_FREE, FORMS, WASM
from .ratios import Interval
from .results import Form, Result, Verdict, mean, time_interval

NOTHING = "-"


def _ratio(value: float | None) -> str:
    return NOTHING if value is None else f"{value:.{2 if value < 100 else 0}f}"


def _interval(ends: Interval | None, digits: int = 2) -> str:
    return "-".join(f"{end:.{digits}f}" for end in ends) if ends else NOTHING


def _percent(share: float | None) -> str:
    return NOTHING if share is None else f"{share:.0%}"


def _duration(nanoseconds: float | None) -> str:
    if nanoseconds is None:
        return NOTHING
    scale, unit = (1e6, "ms") if nanoseconds >= 1e6 else (1e3, "µs")
    return f"{nanoseconds:.1f} ns" if nanoseconds < 1e3 else f"{nanoseconds / scale:.1f} {unit}"


@dataclass(frozen=True)
class Column:
    heading: str
    cell: Callable[[Result], str]
    #: The cell that ends the column.
    summary: Callable[[Sequence[Result]], str] = lambda _: ""


def _ratios(heading: str, ratio: Callable[[Result], float | None], absent: str = NOTHING) -> Column:
    def summary(results: Sequence[Result]) -> str:
        return f"{it:.3f}" if (it := mean(map(ratio, results))) else ""

    return Column(heading, lambda it: absent if ratio(it) is None else _ratio(ratio(it)), summary)


COLUMNS = (
    Column("Baseline", lambda it: _duration(it.baseline_nanoseconds)),
    _ratios("Time", lambda it: it.time_ratio, "not measured"),
    Column(
        "Interval",
        lambda it: _interval(it.time_interval),
        lambda results: _interval(time_interval(results), 3),
    ),
    _ratios("ASan", lambda it: it.peers.get(ASAN)),
    _ratios("Wasm", lambda it: it.peers.get(WASM)),
    _ratios("To plain", lambda it: it.time_ratio_to_plain),
    _ratios("Instructions", lambda it: it.instruction_ratio),
    _ratios("Memory", lambda it: it.memory_ratio),
    Column("Peak MiB", lambda it: f"{it.peak_kib / 1024:.1f}" if it.peak_kib else NOTHING),
    Column("Safe heap", lambda it: _percent(it.safe_heap_share)),
    Column("Safe stack", lambda it: _percent(it.safe_stack_share)),
    Column("Gate", lambda it: _duration(it.gate_nanoseconds)),
    Column(
        "Gate instructions",
        lambda it: f"{it.gate_instructions:.0f}" if it.gate_instructions else NOTHING,
    ),
    _ratios("Alternative", lambda it: it.time_ratio_of_alternative),
)


def _table(rows: Sequence[Sequence[str]]) -> str:
    """The first row has the headings. A column that says nothing is left out."""
    columns = [column for column in zip(*rows, strict=True) if set(column[1:]) - {NOTHING, ""}]
    widths = [max(map(len, column)) for column in columns]
    cells = [
        [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        for row in zip(*columns, strict=True)
    ]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _suite(name: str, results: Sequence[Result]) -> str:
    rows = [[name, *(column.heading for column in COLUMNS)]]
    rows += [[it.name, *(column.cell(it) for column in COLUMNS)] for it in results]
    if len(results) > 1:
        rows.append(["geometric mean", *(column.summary(results) for column in COLUMNS)])
    return _table(rows)


def _form_cells(forms: Sequence[dict[str, Form]]) -> Iterator[str]:
    for name in FORMS:
        yield _ratio(mean(it[name].time_ratio for it in forms))
    for name in FORMS:
        yield _ratio(mean(it[name].code_ratio for it in forms))
    shares = [it[BRANCH_FREE[0]].branch_free_share or 0 for it in forms]
    yield _percent(sum(shares) / len(shares))


def _forms(suites: dict[str, list[Result]]) -> Iterator[str]:
    headings = [f"{what}, {form}" for what in ("Time", "Size") for form in FORMS]
    rows = [["forms", *headings, "Branch-free"]]
    for name, results in suites.items():
        if forms := [it.forms for it in results if it.forms.keys() == set(FORMS)]:
            rows.append([name, *_form_cells(forms)])
    if rows[1:]:
        yield _table(rows)


def _targets(verdicts: Sequence[Verdict]) -> Iterator[str]:
    rows = [
        [
            it.subject,
            f"{it.measured:.3f}",
            _interval(it.interval, 3),
            f"{it.limit:g}",
            "holds" if it.holds else "MISSED",
        ]
        for it in verdicts
    ]
    if rows:
        yield _table([["target", "Measured", "Interval", "At most", "Verdict"], *rows])


def render(results: Sequence[Result], verdicts: Sequence[Verdict]) -> str:
    suites = {name: list(own) for name, own in groupby(results, lambda it: it.suite)}
    parts = [*(_suite(name, own) for name, own in suites.items()), *_forms(suites)]
    reasons = dict.fromkeys(f"Not measured: {it.skipped}." for it in results if it.skipped)
    return "\n\n".join([*parts, *_targets(verdicts), *reasons])
