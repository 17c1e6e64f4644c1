"""Measures the rows of benchmarks/suites.toml: isolated executables against the baseline."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypedDict

from ..shell import say
from . import builds, counting, proof, stepping, timing, wasm
from .builds import ASAN, BASELINE, CHECK, FORMS, PEERS, PLAIN, WASM
from .results import NEEDS_KEYS, Form, Result
from .suites import Program, Row
from .timing import Contest, Side

ROUNDS_IF_SLOW = 2


def _side(row: Row, variant: str) -> Side:
    return Side(builds.executable(row.program, variant), row.name)


def _prove(program: Program, variants: Sequence[str]) -> None:
    proof.require_harm(builds.executable(program, BASELINE))
    for form in filter(FORMS.__contains__, variants):
        proof.require_enforcement(builds.executable(program, form), form)
    if ASAN in variants and program.sanitized:
        proof.require_sanitizer(builds.executable(program, ASAN))
    if WASM in variants and program.sandboxed:
        proof.require_sandbox(builds.executable(program, WASM), wasm.entry_points(program))


def _contest(row: Row, variants: Sequence[str]) -> Contest:
    sides = {it: _side(row, it) for it in variants if builds.applies(it, row.program)}
    if row.program.slow:
        return Contest(row.name, {it: sides[it] for it in (BASELINE, CHECK)}, timing.Pace(1, 1))
    return Contest(row.name, sides, timing.calibrate(sides[CHECK]))


def _time(rows: Sequence[Row], variants: Sequence[str], rounds: int) -> dict[Row, Result]:
    """A row's rounds are spread over the whole run, since the machine's neighbours come and go."""
    contests = {row: _contest(row, variants) for row in rows}
    for number in range(rounds):
        say(f"Timing round {number + 1} of {rounds}")
        for row, contest in contests.items():
            if number < ROUNDS_IF_SLOW or not row.program.slow:
                contest.play_round()
    return {row: _result(row, contest) for row, contest in contests.items()}


def _result(row: Row, contest: Contest) -> Result:
    result = Result.timed(row.program.suite, contest)
    if PLAIN in contest.sides:
        result.time_ratio_to_plain = contest.time_ratio(CHECK, PLAIN)
    if row.round_trips:
        added = contest.nanoseconds(CHECK) - contest.nanoseconds(BASELINE)
        result.gate_nanoseconds = added / row.round_trips
    for peer in filter(PEERS.__contains__, contest.sides):
        result.peers[peer] = contest.time_ratio(peer, BASELINE)
    for form in filter(FORMS.__contains__, contest.sides):
        program, baseline = (builds.executable(row.program, it) for it in (form, BASELINE))
        result.forms[form] = Form(
            contest.time_ratio(form, BASELINE),
            builds.code_size(program) / builds.code_size(baseline),
            counting.Census.of(program).branch_free_share(),
        )
    return result


class Counts(TypedDict, total=False):
    """Some fields of a row's result."""

    instructions: float
    instruction_ratio: float
    gate_instructions: float
    safe_heap_share: float | None
    safe_stack_share: float | None


def _count(row: Row) -> Counts:
    if row.program.slow or not row.countable:
        return {}
    isolated, baseline = _side(row, CHECK), _side(row, BASELINE)
    if row.round_trips:
        ours, theirs = (stepping.instructions(side, 1) for side in (isolated, baseline))
        return {
            "instructions": ours,
            "instruction_ratio": ours / theirs,
            "gate_instructions": (ours - theirs) / row.round_trips,
        }
    # Callgrind is slow, and half a turn is enough for it.
    iterations = max(1, timing.calibrate(baseline).iterations // 2)
    counts = counting.profile(isolated, iterations)
    fields: Counts = {
        "safe_heap_share": counts.safe_heap_share(),
        "safe_stack_share": counts.safe_stack_share(counting.Census.of(isolated.program).slots),
    }
    # Under valgrind there are no keys, so the gates would count for too little.
    if not row.program.gated:
        baseline_counts = counting.profile(baseline, iterations)
        fields["instructions"] = counts.instructions / iterations
        fields["instruction_ratio"] = counts.instructions / baseline_counts.instructions
    return fields


def measure(
    rows: Sequence[Row], variants: Sequence[str], rounds: int, has_keys: bool, counts: bool
) -> list[Result]:
    possible = [row for row in rows if has_keys or not row.program.gated]
    programs = list(dict.fromkeys(row.program for row in possible))
    builds.build(programs, variants)
    with ThreadPoolExecutor(builds.jobs()) as pool:
        say("Proving that the executables are protected")
        list(pool.map(lambda program: _prove(program, variants), programs))
        # Before the timing, which takes too long to lose to a failure here.
        counted = {}
        if counts:
            say("Counting instructions and allocations")
            counted = dict(zip(possible, pool.map(_count, possible), strict=True))
    results = _time(possible, variants, rounds)
    return [
        replace(results[row], **counted.get(row, Counts()))
        if row in results
        else Result(row.program.suite, row.name, NEEDS_KEYS)
        for row in rows
    ]
