"""Crates that go round std: raw system calls, constructors, own stacks and signal handlers."""

from pathlib import Path

import pytest
from foreign.batch import run_with_keys
from support import CHECKING, assert_as_foreseen, built, isolating, run, stock, succeeds

SMOKE = Path(__file__).parent / "smoke"
PROGRAMS = ("rustix", "inventory", "stacker", "profiler")


@pytest.mark.parametrize("name", PROGRAMS)
def test_same_result_as_stock(name):
    expected = succeeds(run(built(SMOKE, stock()) / name)).stdout
    assert succeeds(run(built(SMOKE, isolating()) / name)).stdout == expected != ""


def test_stacks_are_switched_with_protection_keys():
    [result] = run_with_keys([[str(built(SMOKE, isolating()) / "stacker")]])
    assert succeeds(result).stdout == run(built(SMOKE, stock()) / "stacker").stdout


@pytest.mark.parametrize("name", PROGRAMS)
def test_writes_are_as_foreseen(name):
    assert_as_foreseen(succeeds(run(built(SMOKE, isolating(), **CHECKING) / name)).stderr)
