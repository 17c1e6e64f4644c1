"""The unsafe region, as seen from outside the process."""

import os
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from support import VIOLATION, assert_violation, regions, run


def region_of(program: Path) -> range:
    return max(regions(run(program, STOCKADE_LOG="layout").stderr), key=len)


def test_region_is_large_and_moves(app: Path) -> None:
    seen = {region_of(app) for _ in range(5)}
    assert len(seen) > 1
    assert all(len(region) >= 64 << 30 for region in seen)


def test_nothing_is_printed_unless_asked(app: Path) -> None:
    assert run(app).stderr == ""


@pytest.mark.parametrize(
    ("mode", "number"),
    [
        pytest.param("put", lambda region: region.start - 1, id="below"),
        pytest.param("put", lambda region: region.stop, id="above"),
        pytest.param("put-in-next-page", lambda region: region.stop - 8, id="guard-page"),
        pytest.param("fill", len, id="longer-than-the-region"),
        pytest.param("fill", lambda _: 2**64 - 8, id="wraps-around"),
    ],
)
def test_edges(app: Path, mode: str, number: Callable[[range], int]) -> None:
    pipe, env = subprocess.PIPE, os.environ | {"STOCKADE_LOG": "layout"}
    with subprocess.Popen([app, mode], stdin=pipe, stderr=pipe, env=env, text=True) as child:
        assert child.stderr
        [region] = regions(child.stderr.readline())
        assert len(region) >= 64 << 30
        _, report = child.communicate(f"{number(region)}\n", timeout=60)
    assert VIOLATION in report
    assert child.returncode == -signal.SIGABRT


def test_address_space_limit_keeps_the_protection(app: Path) -> None:
    limited = ("prlimit", f"--as={4 << 30}", app)
    assert run(*limited).stdout == "secret intact\n"
    assert_violation(run(*limited, "aimed"))


def test_backtrace_names_the_callers(app: Path) -> None:
    assert "secret_survives" not in run(app, "aimed").stderr
    result = run(app, "aimed", RUST_BACKTRACE="1")
    assert_violation(result)
    assert "app::secret_survives" in result.stderr
