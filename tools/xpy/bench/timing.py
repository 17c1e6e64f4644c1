"""Times the sides of one row against each other."""

import json
import os
import statistics
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ..config import Failure
from . import ratios

#: Short turns suit a noisy machine: neighbours in time meet the same noise.
NANOSECONDS_PER_TURN = 10_000_000
MOST_TURNS = 5
SECONDS_AT_MOST = 600


def environment() -> dict[str, str]:
    """Without the variables that would change an allocator or the runtime."""
    return {"PATH": os.environ["PATH"], "ASAN_OPTIONS": "detect_leaks=0"}


def on_one_cpu() -> list[str]:
    """There, time is the work done, and not how long another CPU takes to wake."""
    return ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]


@dataclass(frozen=True)
class Sample:
    """One turn."""

    nanoseconds: int
    result: int
    peak_kib: int
    last_kib: int


class Contender(Protocol):
    def started(self, iterations: int) -> AbstractContextManager[Iterator[Sample]]:
        """A new process, which takes a turn for each sample that is asked of it."""


@dataclass(frozen=True)
class Side:
    """A program that uses benchmarks/harness."""

    program: Path
    workload: str
    variables: Mapping[str, str] = field(default_factory=dict)
    pinned: bool = True

    def command(self, iterations: int) -> list[str]:
        return [str(self.program), self.workload, str(iterations)]

    @contextmanager
    def started(self, iterations: int) -> Iterator[Iterator[Sample]]:
        def turns() -> Iterator[Sample]:
            while line := answers.readline():
                yield Sample(**json.loads(line))
                os.write(requests, b"\n")
            raise Failure(f"`{self.workload}` of {self.program} ended with status {child.wait()}")

        command = [*(on_one_cpu() if self.pinned else []), *self.command(iterations)]
        env, pipe = environment() | dict(self.variables), subprocess.PIPE
        with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe) as child:
            assert child.stdin
            assert child.stdout
            requests, answers = child.stdin.fileno(), child.stdout
            yield turns()


@dataclass(frozen=True, order=True)
class Pace:
    #: In each turn.
    iterations: int
    #: In each round.
    turns: int


def calibrate(side: Contender) -> Pace:
    iterations = 1
    while True:
        with side.started(iterations) as turns:
            elapsed = next(turns).nanoseconds
        if elapsed >= NANOSECONDS_PER_TURN / 5:
            fitting = round(MOST_TURNS * NANOSECONDS_PER_TURN * iterations / elapsed)
            return Pace(max(1, round(fitting / MOST_TURNS)), min(max(1, fitting), MOST_TURNS))
        iterations *= 8


@dataclass
class Contest:
    name: str
    sides: Mapping[str, Contender]
    pace: Pace
    #: The turns of each side, in each round.
    rounds: list[dict[str, list[Sample]]] = field(default_factory=list)

    def play_round(self) -> None:
        """Each side gets a new process, and each round starts with a different side."""
        first = len(self.rounds) % len(self.sides)
        names = [*self.sides][first:] + [*self.sides][:first]
        with ExitStack() as stack:
            running, played = {}, {}
            for name in names:
                running[name] = stack.enter_context(self.sides[name].started(self.pace.iterations))
                played[name] = [next(running[name])]
            for name in names * (self.pace.turns - 1):
                played[name].append(next(running[name]))
        results = {name: tuple(it.result for it in turns) for name, turns in played.items()}
        if len(set(results.values())) != 1:
            raise Failure(f"the sides of `{self.name}` disagree on the result: {results}")
        self.rounds.append(played)

    def play(self, rounds: int) -> "Contest":
        for _ in range(rounds):
            self.play_round()
        return self

    def time_ratios(self, side: str, to: str) -> list[float]:
        """One for each round."""
        return [
            ratios.of_round(*([it.nanoseconds for it in played[name]] for name in (side, to)))
            for played in self.rounds
        ]

    def time_ratio(self, side: str, to: str) -> float:
        return statistics.median(self.time_ratios(side, to))

    def nanoseconds(self, side: str) -> float:
        """For one iteration."""
        turns = (it.nanoseconds for played in self.rounds for it in played[side])
        return statistics.median(turns) / self.pace.iterations

    def peak_kib(self, side: str) -> float:
        return statistics.median(played[side][-1].peak_kib for played in self.rounds)

    def last_kib(self, side: str) -> float:
        return statistics.median(played[side][-1].last_kib for played in self.rounds)
