"""Unsafe locals on any stack: a coroutine's, a measured one, and one whose limit is raised."""

import signal
from pathlib import Path

import pytest
from support import built, isolating, regions, run, stock, succeeds

PACKAGE = Path(__file__).with_name("stacks")
CORRECT = [
    *("interleaved", "moved", "dropped", "unmapped", "in-c", "green-threads"),
    *("probe", "raised-limit"),
]


def scenario(toolchain, name):
    return run(built(PACKAGE, toolchain) / "stacks", name, STOCKADE_LOG="layout")


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_program_runs_as_under_stock(name):
    assert succeeds(scenario(stock(), name)).stdout == "ok\n"
    isolated = succeeds(scenario(isolating(), name))
    assert isolated.stdout == "ok\n"
    assert regions(isolated.stderr)


def test_an_overflow_in_a_coroutine_misses_its_frames():
    assert scenario(stock(), "overflow").returncode == -signal.SIGSEGV
    assert succeeds(scenario(isolating(), "overflow")).stdout == "ok\n"


def test_the_raised_limit_is_still_a_limit():
    result = scenario(isolating(), "past-raised-limit")
    assert "thread 'main'" in result.stderr and "has overflowed its stack" in result.stderr
    assert result.returncode == -signal.SIGABRT
