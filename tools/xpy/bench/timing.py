"""Times the sides of one row against each other."""

import json
import os
import statistics
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..config import Failure

#: Many short runs suit a noisy machine: neighbours in time meet the same noise.
NANOSECONDS_PER_RUN = 50_000_000
SECONDS_AT_MOST = 600


def environment() -> dict[str, str]:
    """Without the variables that would change an allocator or the runtime."""
    return {"PATH": os.environ["PATH"]}


@dataclass(frozen=True)
class Sample:
    nanoseconds: int
    result: int
    peak_kib: int


@dataclass(frozen=True)
class Side:
    program: Path
    workload: str
    variables: Mapping[str, str] = field(default_factory=dict)
    #: On one CPU, time is the work done, and not how long another CPU takes to wake.
    pinned: bool = True

    def command(self, iterations: int) -> list[str]:
        return [str(self.program), self.workload, str(iterations)]

    def run(self, iterations: int) -> Sample:
        pin = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))] if self.pinned else []
        ended = subprocess.run(
            [*pin, *self.command(iterations)],
            env=environment() | dict(self.variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=SECONDS_AT_MOST,
            check=False,
        )
        if ended.returncode != 0:
            problem = f"status {ended.returncode}: {ended.stderr.strip()}"
            raise Failure(f"`{self.workload}` of {self.program} failed with {problem}")
        return Sample(**json.loads(ended.stdout))


@dataclass(frozen=True)
class Ratio:
    median: float
    #: The first and third quartiles.
    spread: tuple[float, float]

    @staticmethod
    def of(these: Sequence[float], those: Sequence[float]) -> "Ratio":
        """Compares each run with the other side's from the same round."""
        ratios = [this / that for this, that in zip(these, those, strict=True)]
        low, median, high = statistics.quantiles(ratios, method="inclusive")
        return Ratio(median, (low, high))


@dataclass(frozen=True)
class Timings:
    iterations: int
    samples: Mapping[str, Sequence[Sample]]

    def time_ratio(self, side: str, to: str) -> Ratio:
        return Ratio.of(*([it.nanoseconds for it in self.samples[name]] for name in (side, to)))

    def nanoseconds(self, side: str) -> float:
        """For one iteration."""
        return statistics.median(it.nanoseconds for it in self.samples[side]) / self.iterations

    def peak_kib(self, side: str) -> float:
        return statistics.median(it.peak_kib for it in self.samples[side])


def calibrate(side: Side) -> int:
    iterations = 1
    while (elapsed := side.run(iterations).nanoseconds) < NANOSECONDS_PER_RUN / 10:
        iterations *= 8
    return max(1, round(iterations * NANOSECONDS_PER_RUN / elapsed))


def compare(sides: Mapping[str, Side], iterations: int, rounds: int) -> Timings:
    """Each round runs every side in a fresh process, and starts with a different one."""
    names = list(sides)
    samples: dict[str, list[Sample]] = {name: [] for name in names}
    for _ in range(rounds):
        for name in names:
            samples[name].append(sides[name].run(iterations))
        names.append(names.pop(0))
    results = {name: {it.result for it in samples[name]} for name in sides}
    if len(set().union(*results.values())) != 1:
        raise Failure(f"the runs of `{sides[names[0]].workload}` disagree on the result: {results}")
    return Timings(iterations, samples)
