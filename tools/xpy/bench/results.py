"""What was measured. `--json` writes these fields, and null for what was not."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .builds import BASELINE, CHECK
from .suites import Target
from .timing import Timings

NEEDS_KEYS = "this CPU has no protection keys"


@dataclass
class Form:
    time_ratio: float
    code_ratio: float
    #: Of the places in Rust code that confine a write or a free, those that do not branch.
    branch_free_share: float | None


@dataclass
class Result:
    """A ratio is that of the default form to the baseline, unless its name says otherwise."""

    suite: str
    name: str
    #: Why the row was not measured.
    skipped: str | None = None
    time_ratio: float | None = None
    time_spread: tuple[float, float] | None = None
    time_ratio_to_plain: float | None = None
    #: These are for one iteration.
    nanoseconds: float | None = None
    baseline_nanoseconds: float | None = None
    instructions: float | None = None
    instruction_ratio: float | None = None
    memory_ratio: float | None = None
    peak_kib: float | None = None
    safe_heap_share: float | None = None
    safe_stack_share: float | None = None
    forms: dict[str, Form] = field(default_factory=dict)
    #: What a gate adds to one round trip.
    gate_instructions: float | None = None
    gate_nanoseconds: float | None = None
    #: For `domains`: the time ratio of another way to isolate, and the most that ours may have.
    time_ratio_of_alternative: float | None = None
    time_target: float | None = None

    @staticmethod
    def timed(suite: str, name: str, timings: Timings) -> "Result":
        ratio = timings.time_ratio(CHECK, BASELINE)
        return Result(
            suite,
            name,
            time_ratio=ratio.median,
            time_spread=ratio.spread,
            nanoseconds=timings.nanoseconds(CHECK),
            baseline_nanoseconds=timings.nanoseconds(BASELINE),
            memory_ratio=timings.peak_kib(CHECK) / timings.peak_kib(BASELINE),
            peak_kib=timings.peak_kib(CHECK),
        )


@dataclass(frozen=True)
class Verdict:
    subject: str
    measured: float
    limit: float
    holds: bool


def mean(ratios: Iterable[float | None]) -> float | None:
    known = [ratio for ratio in ratios if ratio is not None]
    return statistics.geometric_mean(known) if known else None


def _verdict(subject: str, measured: float, limit: float) -> Verdict:
    return Verdict(subject, measured, limit, measured <= limit)


def judge(target: Target, names: Sequence[str], results: Sequence[Result]) -> list[Verdict]:
    """`names` are the suite's rows. Nothing is said unless all that count were measured."""
    own = {result.name: result for result in results if result.suite == target.suite}
    wanted = [own.get(name) for name in names if target.rows in name]
    ratios = [getattr(result, f"{target.ratio}_ratio") for result in wanted if result]
    known = [ratio for ratio in ratios if ratio is not None]
    if not known or len(known) < len(wanted):
        return []
    subject = " ".join(filter(None, [target.suite, target.rows, target.ratio]))
    verdicts = [_verdict(f"{subject}, mean", statistics.geometric_mean(known), target.mean)]
    if target.worst:
        verdicts.append(_verdict(f"{subject}, worst", max(known), target.worst))
    return verdicts


def judge_rows(results: Sequence[Result]) -> list[Verdict]:
    """For the rows that have a target of their own."""
    return [
        _verdict(f"{it.suite} {it.name} time", it.time_ratio, it.time_target)
        for it in results
        if it.time_ratio and it.time_target
    ]
