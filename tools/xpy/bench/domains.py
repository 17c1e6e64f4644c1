"""Measures the rows of benchmarks/domains/rows.toml, whose sides are cases of one program."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..config import TOOLCHAIN, Failure
from ..shell import capture, run, say
from . import builds, proof, timing
from .builds import BASELINE, CHECK
from .results import NEEDS_KEYS, Result
from .suites import DOMAINS, SOURCE
from .timing import Contest, Side


@dataclass(frozen=True)
class Row:
    name: str
    case: str
    baseline: str
    #: A case that prints `confined` if the same kind of sandbox stops a stray write.
    probe: str
    #: Another way to isolate the same work.
    beside: str | None = None
    target: float | None = None
    keys: bool = False
    environment: dict[str, str] = field(default_factory=dict)


def rows() -> list[Row]:
    manifest = SOURCE / DOMAINS / "rows.toml"
    tables = tomllib.loads(manifest.read_text())["row"] if manifest.exists() else []
    return [Row(**table) for table in tables]


def _build() -> Path:
    say(f"Building {DOMAINS}")
    env = builds.isolating_environment()
    command = ("build", "--release", "--locked", "--quiet")
    run(TOOLCHAIN / "bin/cargo", *command, cwd=SOURCE / DOMAINS, env=env)
    return Path(env["CARGO_TARGET_DIR"], "release", DOMAINS)


def _time(row: Row, program: Path, rounds: int) -> Result:
    say(f"Timing {row.name}")
    env = timing.environment() | row.environment
    probe = capture(program, row.probe, "1", env=env, timeout=timing.SECONDS_AT_MOST)
    if probe.returncode != 0 or "confined" not in probe.stdout.splitlines():
        raise Failure(f"the sandbox of `{row.name}` does not stop a stray write")

    def against_baseline(case: str) -> Contest:
        # Not pinned, since a helper process may use another CPU.
        baseline, side = (Side(program, it, row.environment, False) for it in (row.baseline, case))
        # The slower side sets the length, as it may be thousands of times slower.
        pace = min(map(timing.calibrate, (baseline, side)))
        return Contest(row.name, {BASELINE: baseline, CHECK: side}, pace).play(rounds)

    result = Result.timed(DOMAINS, against_baseline(row.case))
    result.time_target = row.target
    if row.beside:
        result.time_ratio_of_alternative = against_baseline(row.beside).time_ratio(CHECK, BASELINE)
    return result


def measure(chosen: Sequence[Row], rounds: int, has_keys: bool) -> list[Result]:
    if not chosen:
        return []
    program = _build()
    proof.require_strict(program, CHECK)
    return [
        _time(row, program, rounds)
        if has_keys or not row.keys
        else Result(DOMAINS, row.name, NEEDS_KEYS)
        for row in chosen
    ]
