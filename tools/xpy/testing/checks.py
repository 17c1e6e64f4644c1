"""A check is one command. This runs checks side by side and counts their tests."""

import os
import re
import shlex
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ..config import ROOT
from ..shell import Word, duration

#: Ends a hang. The longest suite links some hundreds of programs.
TIMEOUT_SECONDS = 6 * 3600


@dataclass(frozen=True)
class Options:
    bless: bool = False
    guest: bool = False
    filter: str = ""


@dataclass(frozen=True)
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.passed + other.passed, self.failed + other.failed, self.skipped + other.skipped
        )

    def __str__(self) -> str:
        skipped = f", {self.skipped} skipped" if self.skipped else ""
        return f"{self.passed} passed, {self.failed} failed{skipped}"


def _total(pattern: str, text: str) -> int:
    return sum(map(int, re.findall(pattern, text)))


def count_summaries(text: str) -> Tally:
    """Read the closing lines of cargo, ui_test, pytest and tests/cases/run."""
    closing = r"(?m)^(?:test result: \w+\. )?(\d+ (?:passed|failed|skipped|errors?)\b.*)"
    lines = " ".join(re.findall(closing, re.sub(r"\x1b\[[\d;]*m", "", text)))
    words = ("passed", "failed|error", "skipped|ignored")
    return Tally(*(_total(rf"(\d+) (?:{word})", lines) for word in words))


def count_lit(text: str) -> Tally:
    words = ("Passed", "Failed|Unresolved", "Unsupported|Expectedly Failed")
    return Tally(*(_total(rf"(?m)^ +(?:{word}) *: +(\d+)", text) for word in words))


def count_as_one(_text: str) -> Tally:
    return Tally(passed=1)


@dataclass
class Check:
    name: str
    command: Sequence[Word]
    cwd: Path = ROOT
    env: Mapping[str, str] | None = None
    count: Callable[[str], Tally] = count_as_one
    #: If set, this file records a pass, and the command is not run while the file exists.
    verdict: Path | None = None
    #: Its output holds figures, and is shown after a pass too.
    measures: bool = False


def judge(check: Check, status: int, text: str) -> Tally:
    """Neither an exit status nor a runner's own count is believed without the other."""
    tally = check.count(text)
    if status == 0:
        return tally if tally != Tally() else Tally(failed=1)
    passed = 0 if check.count is count_as_one else tally.passed
    return Tally(passed, max(tally.failed, 1), tally.skipped)


def _perform(check: Check) -> Tally:
    if check.verdict and check.verdict.exists():
        print(f"ok    {check.name} (unchanged)", flush=True)
        return Tally(passed=1)
    started = time.monotonic()
    done = subprocess.run(
        ["timeout", "--verbose", "--foreground", str(TIMEOUT_SECONDS), *check.command],
        cwd=check.cwd,
        env=check.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    tally = judge(check, done.returncode, done.stdout)
    counted = "" if check.count is count_as_one else f"{tally}; "
    line = f"{check.name} ({counted}{duration(time.monotonic() - started)})"
    if tally.failed:
        command = shlex.join(map(str, check.command))
        print(f"FAIL  {line}\n$ {command}\n{done.stdout}", flush=True)
    else:
        print(f"ok    {line}" + f"\n{done.stdout}" * check.measures, flush=True)
        if check.verdict:
            check.verdict.touch()
    return tally


def perform(checks: Sequence[Check]) -> Tally:
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        return sum(pool.map(_perform, checks), Tally())
    finally:
        pool.shutdown(cancel_futures=True)
