"""One set of scenarios for `sandbox!` and `Vault`, on every back end."""

import platform
import re
import signal
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path

import places
import programs
import pytest
from foreign.batch import run_with_keys
from support import VIOLATION, Result, isolating, run, stock, succeeds

#: Each has its own assertions, in tests/domains/program.
COMMON = [
    *("forms", "bytes", "library", "error-types", "invalid-results", "other-domain"),
    *("state", "nesting", "cycles", "side-by-side", "fork", "lists", "descriptors"),
    *("vectors", "deep-results", "destructors", "short-threads"),
    *("ten-thousand-faults", "one-and-seven", "fairness", "signals"),
    *("vault-use", "vault-closed", "vault-large", "vault-traces"),
]
ONLY_PROCESS = ["statics", "own-threads", "long-calls", "killed"]
ONLY_KEYS = ["out-of-keys", "shared-state", "unreadable"]
MOVES = ["static", "c-static", "thread", "stdout", "keep", "open-then-static", "missing-file"]

#: The kind of fault, and how the same bug ends a program without a sandbox.
CRASHES = {
    "c-write": ("StrayAccess", -signal.SIGSEGV),
    "rust-write": ("StrayAccess", -signal.SIGSEGV),
    "null-read": ("StrayAccess", -signal.SIGSEGV),
    "abort": ("Abort", -signal.SIGABRT),
    "assertion": ("Abort", -signal.SIGABRT),
    "canary": ("Abort", -signal.SIGABRT),
    "c-overflow": ("StackOverflow", -signal.SIGABRT),
    "rust-overflow": ("StackOverflow", -signal.SIGABRT),
    "unsafe-overflow": ("StackOverflow", -signal.SIGABRT),
    "trap": ("Crash", -signal.SIGILL),
    "panic": ("Panic", 101),
    "exit": ("Exit", 3),
}
OUTSIDE = ["null-read", "canary", "rust-overflow", "trap"]
STRAYS = [
    *(
        f"{bug} {victim}"
        for bug in ("c-write", "rust-write", "kernel-write")
        for victim in ("heap", "unsafe-heap", "stack", "static", "thread-local")
    ),
    *(f"discard-page {victim}" for victim in ("heap", "unsafe-heap")),
]

#: In the guest each of these has a boot of its own, and so its own time limit.
SLOW = ["ten-thousand-faults", "one-and-seven"]

EVERYWHERE = pytest.mark.parametrize("where", [*places.PROCESS, *places.KEYS], scope="module")
IN_PROCESS = pytest.mark.parametrize("where", places.PROCESS, scope="module")
KEYLESS = pytest.mark.parametrize("where", places.KEYLESS, scope="module")
ON_KEYS = pytest.mark.parametrize("where", places.KEYS, scope="module")


def _commands(backend: str) -> dict[str, list[str]]:
    """Every run on a back end, since a boot of the guest is slow."""
    ours, theirs = programs.scenarios(isolating()), programs.scenarios(stock())
    lines = [*COMMON, "vault-read"]
    lines += [*(f"crash {bug}" for bug in CRASHES), *(f"stray {stray}" for stray in STRAYS)]
    lines += [f"crash-outside {bug}" for bug in OUTSIDE]
    lines += [*ONLY_KEYS, "vault-threads"] if backend == "keys" else [*ONLY_PROCESS, "output"]
    commands = {line: [ours, backend, *line.split()] for line in lines}
    if backend == "keys":
        commands |= {f"move {it}": [ours, "automatic", "moves-to-process", it] for it in MOVES}
        commands |= {f"stock {it}": [theirs, "automatic", it] for it in COMMON if "vault" in it}
        commands["stock vault-threads"] = [theirs, "automatic", "vault-threads"]
        commands["steps"] = [programs.stepper(), ours, "keys", "empty-calls"]
    return commands


def _run_with_keys() -> dict[str, Result]:
    commands = _commands("keys")
    return dict(zip(commands, run_with_keys(list(commands.values())), strict=True))


@cache
def _with_keys() -> Future[dict[str, Result]]:
    return ThreadPoolExecutor().submit(_run_with_keys)


@cache
def _in_guest(backend: str) -> dict[str, Result]:
    commands = {line: it for line, it in _commands(backend).items() if line not in SLOW}
    return dict(zip(commands, places.run_all_in_guest(list(commands.values())), strict=True))


def scenario(where: str, line: str) -> Result:
    if where.startswith("guest-"):
        backend = where.removeprefix("guest-")
        if line in SLOW:
            return places.run_in_guest(*_commands(backend)[line])
        return _in_guest(backend)[line]
    # These runs go on beside the others, which come first.
    with_keys = _with_keys()
    if where == "keys":
        return with_keys.result()[line]
    if where == "process":
        return run(*_commands("process")[line])
    program = programs.scenarios(stock() if where == "stock" else isolating())
    return run(programs.without_keys(), program, "automatic", *line.split())


def control(line: str) -> Result:
    return run(programs.scenarios(stock()), "none", *line.split())


def passes(result: Result) -> list[str]:
    *lines, last = succeeds(result).stdout.splitlines()
    assert last == "ok"
    return lines


@EVERYWHERE
@pytest.mark.parametrize("name", COMMON)
def test_scenario(where: str, name: str) -> None:
    passes(scenario(where, name))


@EVERYWHERE
@pytest.mark.parametrize("bug", CRASHES)
def test_crash_becomes_a_fault(where: str, bug: str) -> None:
    kind, status = CRASHES[bug]
    assert control(f"crash {bug}").returncode == status
    assert passes(scenario(where, f"crash {bug}")) == [kind]


@EVERYWHERE
@pytest.mark.parametrize("bug", OUTSIDE)
def test_crash_outside_a_domain_is_still_fatal(where: str, bug: str) -> None:
    assert scenario(where, f"crash-outside {bug}").returncode == CRASHES[bug][1]


@EVERYWHERE
@pytest.mark.parametrize("stray", STRAYS)
def test_domain_cannot_write_its_caller(where: str, stray: str) -> None:
    assert passes(control(f"stray {stray}")) == ["victim corrupted"]
    outcome, victim = passes(scenario(where, f"stray {stray}"))
    assert victim == "victim intact"
    # A helper's write can land in its own memory, and the kernel's is an error and no fault.
    if where in places.KEYS and not stray.startswith("kernel"):
        assert outcome.startswith("Err(")


@EVERYWHERE
@pytest.mark.parametrize("name", ["forms", "bytes", "library", "lists"])
def test_nothing_is_printed(where: str, name: str) -> None:
    assert scenario(where, name).stderr == ""


@IN_PROCESS
@pytest.mark.parametrize("name", ONLY_PROCESS)
def test_process_back_end(where: str, name: str) -> None:
    passes(scenario(where, name))


@KEYLESS
def test_asking_for_keys_without_any_is_a_fault(where: str) -> None:
    passes(scenario(where, "keys-unavailable"))


@IN_PROCESS
def test_what_a_helper_prints_is_not_lost(where: str) -> None:
    assert passes(scenario(where, "output")) == ["from Rust, from C"]


@KEYLESS
def test_long_calls_run_on_their_callers_cpu(where: str) -> None:
    if [int(part) for part in re.findall(r"\d+", platform.release())[:2]] < [6, 6]:
        pytest.skip("takes Linux 6.6")
    assert int(passes(scenario(where, "shared-cpu"))[0]) > 80


def _is_running(process: str) -> bool:
    try:
        return ") Z " not in Path(f"/proc/{process}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


@KEYLESS
def test_helpers_die_with_their_host(where: str) -> None:
    result = scenario(where, "orphans")
    helpers = result.stdout.split()
    assert (result.returncode, len(helpers)) == (-signal.SIGKILL, 2)
    deadline = time.monotonic() + 10
    while any(map(_is_running, helpers)):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@ON_KEYS
@pytest.mark.parametrize("name", ONLY_KEYS)
def test_key_back_end(where: str, name: str) -> None:
    passes(scenario(where, name))


@ON_KEYS
@pytest.mark.parametrize("state", MOVES)
def test_domain_that_needs_process_state_moves_to_a_process(where: str, state: str) -> None:
    assert passes(scenario(where, f"move {state}")) == ["printed"] * (state == "stdout")


@ON_KEYS
def test_empty_call_on_keys_has_two_wrpkru_and_no_system_call(where: str) -> None:
    lines = succeeds(scenario(where, "steps")).stdout.splitlines()
    without, with_call = ([int(count) for count in line.split()] for line in lines)
    instructions, wrpkru, calls = (b - a for a, b in zip(without, with_call, strict=True))
    assert instructions > 0
    assert (wrpkru, calls) == (2, 0)


@ON_KEYS
@pytest.mark.parametrize("name", [name for name in COMMON if "vault" in name])
def test_vault_on_a_key_with_stock_rust(where: str, name: str) -> None:
    passes(scenario(where, f"stock {name}"))


@ON_KEYS
@pytest.mark.parametrize("line", ["vault-threads", "stock vault-threads"])
def test_key_opens_a_vault_to_one_thread(where: str, line: str) -> None:
    assert passes(scenario(where, line)) == ["key true, readable [false, false]"]


@KEYLESS
def test_page_permissions_open_a_vault_to_all_threads(where: str) -> None:
    assert passes(scenario(where, "vault-threads")) == ["key false, readable [true, true]"]


@EVERYWHERE
def test_reading_a_closed_vault_is_fatal(where: str) -> None:
    assert passes(control("vault-read")) == ["disclosed 7"]
    result = scenario(where, "vault-read")
    assert result.stdout == ""
    if where == "stock":
        assert result.returncode == -signal.SIGSEGV
    else:
        assert result.stderr.startswith(f"{VIOLATION}read at")
        assert "(a closed vault)" in result.stderr


def test_types_that_cannot_cross_are_named() -> None:
    package = programs.HERE / "program"
    flags = ["--example=cannot_cross", "--features=refused", "--message-format=short"]
    errors = programs.cargo(stock(), package, "build", *flags).stderr
    source = (package / "examples/cannot_cross.rs").read_text().splitlines()
    expected = {at: line.split("//~ ")[1] for at, line in enumerate(source, 1) if "//~ " in line}
    found = re.findall(r"cannot_cross.rs:(\d+):\d+: error(.*)", errors)
    assert {int(at) for at, _ in found} == set(expected), errors
    assert all(expected[int(at)] in message for at, message in found), errors
