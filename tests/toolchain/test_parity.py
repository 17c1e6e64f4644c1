"""The runtime behaves as glibc does: each scenario of `parity` is compared with stock Rust."""

import os
import re
import signal
from pathlib import Path

import pytest
from support import VIOLATION, built, isolating, run, stock, succeeds, without_keys

PACKAGE = Path(__file__).parent / "parity"
ALIKE = {
    "memory": "setrlimit prlimit syscall alignment overcommit lock-current lock-future lock-both",
    "signals": "stacks thread reports wait storm backtrace",
    "libraries": "plain deep-lazy deep-now namespace free-by-name variables reused-addresses",
}
#: Root may lock any amount, unless it gives that up.
UNPRIVILEGED = ["setpriv", "--bounding-set=-ipc_lock"] if os.getuid() == 0 else []


@pytest.fixture(params=["native", "keyless"])
def launcher(request):
    return [without_keys()] if request.param == "keyless" else []


def both(scenario, *launcher):
    """The results under stock Rust and under ours."""
    programs = (built(PACKAGE, toolchain) / "parity" for toolchain in (stock(), isolating()))
    return [run(*launcher, program, scenario) for program in programs]


def assert_alike(scenario, *launcher):
    control, isolated = both(scenario, *launcher)
    assert succeeds(isolated).stdout == succeeds(control).stdout != ""
    return isolated


@pytest.mark.parametrize(
    "scenario", [f"{group}/{name}" for group, names in ALIKE.items() for name in names.split()]
)
def test_behaves_as_with_stock_rust(scenario, launcher):
    assert_alike(scenario, *launcher)


def test_starts_under_an_address_space_limit(launcher):
    limit = ("prlimit", f"--as={4 << 30}")
    assert_alike("memory/limited", *limit, *launcher)
    # The kernel then puts its mappings among the addresses from which the spaces are chosen.
    assert_alike("libraries/plain", *limit, "--stack=unlimited", *launcher)


@pytest.mark.parametrize("flags", ["current", "future", "both", "sizes"])
def test_locks_within_a_small_allowance(flags):
    limit = ("prlimit", f"--memlock={8 << 20}")
    assert assert_alike(f"memory/lock-{flags}", *UNPRIVILEGED, *limit).stdout.startswith("-1 0\n")


def test_no_hint_leads_into_the_safe_space():
    control, isolated = both("memory/hint")
    assert (control.stdout, isolated.stdout) == ("false\nfalse\n", "true\ntrue\n")


def test_stack_overflow_is_reported(launcher):
    for result in both("signals/overflow", *launcher):
        assert "has overflowed its stack" in result.stderr
        assert result.returncode == -signal.SIGABRT


@pytest.mark.parametrize(
    "name", ["write-libc-table", "write-plugin-table", "write-namespace-table", "unprotect-table"]
)
def test_tables_of_libraries_are_protected(name, launcher):
    control, isolated = both(f"libraries/{name}", *launcher)
    assert (control.stdout, isolated.stdout) == ("written\n", "")
    assert VIOLATION in isolated.stderr
    assert "a shared library's tables" in isolated.stderr


@pytest.mark.parametrize("name", ["collector", "collector-from-plugin"])
def test_collector_is_refused_by_name(name):
    control, isolated = both(f"libraries/{name}")
    assert (control.stdout, isolated.stdout, isolated.returncode) == ("true\n", "", 1)
    assert "error: libcollector.so contains Boehm's garbage collector" in isolated.stderr


def test_libc_alone_brings_no_warning():
    assert assert_alike("libraries/only-libc", without_keys()).stderr == ""


def test_code_behind_a_pointer_is_named_by_its_call():
    _, isolated = both("libraries/assembly", without_keys())
    assert re.search(r"warning: .*at src/libraries.rs:\d+.* is not confined", isolated.stderr)
