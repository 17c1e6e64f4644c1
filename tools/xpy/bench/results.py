"""What was measured. `--json` writes these fields, and null for what was not."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from . import ratios
from .builds import BASELINE, CHECK
from .suites import Target
from .timing import Contest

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
    time_interval: ratios.Interval | None = None
    time_ratios_of_rounds: list[float] = field(default_factory=list)
    time_ratio_to_plain: float | None = None
    #: These are for one iteration.
    nanoseconds: float | None = None
    baseline_nanoseconds: float | None = None
    instructions: float | None = None
    instruction_ratio: float | None = None
    memory_ratio: float | None = None
    peak_kib: float | None = None
    #: These compare the memory after the work with the baseline's, and with the peak.
    last_memory_ratio: float | None = None
    kept_ratio: float | None = None
    safe_heap_share: float | None = None
    safe_stack_share: float | None = None
    forms: dict[str, Form] = field(default_factory=dict)
    #: Their times, as ratios to the baseline.
    peers: dict[str, float] = field(default_factory=dict)
    #: What a gate adds to one round trip.
    gate_instructions: float | None = None
    gate_nanoseconds: float | None = None
    #: For `domains`: the time ratio of another way to isolate, and the most that ours may have.
    time_ratio_of_alternative: float | None = None
    time_target: float | None = None

    @staticmethod
    def timed(suite: str, contest: Contest) -> "Result":
        rounds = contest.time_ratios(CHECK, BASELINE)
        return Result(
            suite,
            contest.name,
            time_ratio=statistics.median(rounds),
            time_interval=ratios.interval(rounds),
            time_ratios_of_rounds=rounds,
            nanoseconds=contest.nanoseconds(CHECK),
            baseline_nanoseconds=contest.nanoseconds(BASELINE),
            memory_ratio=contest.peak_kib(CHECK) / contest.peak_kib(BASELINE),
            peak_kib=contest.peak_kib(CHECK),
            last_memory_ratio=contest.last_kib(CHECK) / contest.last_kib(BASELINE),
            kept_ratio=contest.last_kib(CHECK) / contest.peak_kib(CHECK),
        )


@dataclass(frozen=True)
class Verdict:
    subject: str
    measured: float
    limit: float
    holds: bool
    interval: ratios.Interval | None = None


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.geometric_mean(known) if known else None


def time_interval(results: Iterable[Result]) -> ratios.Interval | None:
    """That of the mean."""
    rounds = [it.time_ratios_of_rounds for it in results if it.time_ratios_of_rounds]
    return ratios.interval(*rounds) if rounds else None


def _verdict(subject: str, results: Sequence[Result], ratio: str, limit: float) -> Verdict:
    measured = statistics.geometric_mean(getattr(it, f"{ratio}_ratio") for it in results)
    interval = time_interval(results) if ratio == "time" else None
    return Verdict(subject, measured, limit, measured <= limit, interval)


def judge(target: Target, names: Sequence[str], results: Sequence[Result]) -> list[Verdict]:
    """`names` are the suite's rows. Nothing is said unless all that count were measured."""

    def ratio(result: Result) -> float:
        return float(getattr(result, f"{target.ratio}_ratio"))

    own = {it.name: it for it in results if it.suite == target.suite and not it.skipped}
    wanted = [name for name in names if target.rows in name]
    if not own.keys() >= set(wanted):
        return []
    rows = [own[name] for name in wanted]
    subject = " ".join(filter(None, [target.suite, target.rows, target.ratio.replace("_", " ")]))
    judged = [("mean", rows, target.mean), ("worst", [max(rows, key=ratio)], target.worst)]
    return [
        _verdict(f"{subject}, {kind}", chosen, target.ratio, limit)
        for kind, chosen, limit in judged
        if limit
    ]


def judge_rows(results: Sequence[Result]) -> list[Verdict]:
    """For the rows that have a target of their own."""
    return [
        _verdict(f"{it.suite} {it.name} time", [it], "time", it.time_target)
        for it in results
        if it.time_ratio and it.time_target
    ]


def judge_against_peers(results: Sequence[Result]) -> list[Verdict]:
    """Our time as a ratio to each peer's, in the row where that is worst."""
    worst: dict[str, float] = {}
    for result in results:
        for peer, theirs in result.peers.items():
            worst[peer] = max(worst.get(peer, 0), (result.time_ratio or 0) / theirs)
    return [Verdict(f"time to {peer}, worst", it, 1, it <= 1) for peer, it in worst.items()]
