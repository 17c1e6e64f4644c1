"""Measures the rows of benchmarks/suites.toml: isolated executables against the baseline."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ..shell import say
from . import builds, counting, proof, stepping, timing
from .builds import BASELINE, CHECK, FORMS, PLAIN
from .results import NEEDS_KEYS, Form, Result
from .suites import Program, Row
from .timing import Side

#: Callgrind is slow, and its counts need no long run.
NANOSECONDS_COUNTED = 5_000_000


def _side(row: Row, variant: str) -> Side:
    return Side(builds.executable(row.program, variant), row.name)


def _prove(program: Program, variants: Sequence[str]) -> None:
    proof.require_harm(builds.executable(program, BASELINE))
    for form in filter(FORMS.__contains__, variants):
        proof.require_enforcement(builds.executable(program, form), form)


def _time(row: Row, variants: Sequence[str], rounds: int) -> Result:
    say(f"Timing {row.name}")
    sides = {variant: _side(row, variant) for variant in variants}
    timings = timing.compare(sides, timing.calibrate(sides[CHECK]), rounds)
    result = Result.timed(row.program.suite, row.name, timings)
    if PLAIN in sides:
        result.time_ratio_to_plain = timings.time_ratio(CHECK, PLAIN).median
    if row.round_trips:
        added = timings.nanoseconds(CHECK) - timings.nanoseconds(BASELINE)
        result.gate_nanoseconds = added / row.round_trips
    for form in filter(FORMS.__contains__, variants):
        program = sides[form].program
        result.forms[form] = Form(
            timings.time_ratio(form, BASELINE).median,
            builds.code_size(program) / builds.code_size(sides[BASELINE].program),
            counting.Census.of(program).branch_free_share(),
        )
    return result


def _count(row: Row, result: Result) -> None:
    isolated, baseline = _side(row, CHECK), _side(row, BASELINE)
    if row.round_trips:
        ours, theirs = (stepping.instructions(side, 1) for side in (isolated, baseline))
        result.instructions, result.instruction_ratio = ours, ours / theirs
        result.gate_instructions = (ours - theirs) / row.round_trips
        return
    iterations = max(1, round(NANOSECONDS_COUNTED / (result.baseline_nanoseconds or 1)))
    counts = counting.profile(isolated, iterations)
    result.safe_heap_share = counts.safe_heap_share()
    result.safe_stack_share = counts.safe_stack_share(counting.Census.of(isolated.program).slots)
    # Under valgrind there are no keys, so the gates would count for too little.
    if not row.program.gated:
        baseline_counts = counting.profile(baseline, iterations)
        result.instructions = counts.instructions / iterations
        result.instruction_ratio = counts.instructions / baseline_counts.instructions


def measure(
    rows: Sequence[Row], variants: Sequence[str], rounds: int, has_keys: bool
) -> list[Result]:
    possible = [row for row in rows if has_keys or not row.program.gated]
    programs = list(dict.fromkeys(row.program for row in possible))
    builds.build(programs, variants)
    with ThreadPoolExecutor(builds.jobs()) as pool:
        say("Proving that the executables are isolated")
        list(pool.map(lambda program: _prove(program, variants), programs))
        results = {row: _time(row, variants, rounds) for row in possible}
        say("Counting instructions and allocations")
        list(pool.map(_count, results, results.values()))
    return [results.get(row) or Result(row.program.suite, row.name, NEEDS_KEYS) for row in rows]
