"""Binary libraries behind protection-key gates."""

import re
import signal
from pathlib import Path

import builds
import pytest
from batch import Result, run_with_keys
from scenarios import CORRECT, HOOKED, KEYED
from support import assert_violation, succeeds

BUGS = HOOKED | KEYED
OTHERS = ["control_flow overflow", "stray", "opens_stray"]
Results = dict[str, Result]


@pytest.fixture(scope="module")
def results() -> Results:
    """Every run of this file, since a boot of the guest is slow."""
    commands = {}
    for line in [*CORRECT, *BUGS, *OTHERS]:
        program, *arguments = line.split()
        commands[line] = [str(builds.isolated() / program), *arguments]
        commands[f"stock {line}"] = [str(builds.control() / program), *arguments]
    commands["required stray"] = ["env", "STOCKADE_FFI=require", *commands["stray"]]
    commands["required libraries"] = ["env", "STOCKADE_FFI=require", *commands["libraries"]]
    commands["accepted stray"] = [str(builds.accepting())]
    return dict(zip(commands, run_with_keys(list(commands.values())), strict=True))


@pytest.mark.parametrize("line", CORRECT)
def test_correct_program_behaves_as_with_stock_rust(results: Results, line: str) -> None:
    isolated, control = succeeds(results[line]), succeeds(results[f"stock {line}"])
    assert isolated.stdout == control.stdout != ""
    assert isolated.stderr == ""


@pytest.mark.parametrize("line", BUGS)
def test_bug_is_stopped(results: Results, line: str) -> None:
    control = results[f"stock {line}"]
    harmed = re.search("victim (corrupted|disclosed)", control.stdout)
    assert harmed or control.returncode == -signal.SIGSEGV
    assert_violation(results[line])
    assert BUGS[line] in results[line].stderr


@pytest.mark.parametrize("line", ["bugs write", "bugs madvise", "bugs after-longjmp"])
def test_report_names_the_call_into_the_library(results: Results, line: str) -> None:
    source = (builds.HERE / "programs/src/bin/bugs.rs").read_text().splitlines()
    found = re.search(r"during the call at src/bin/bugs.rs:(\d+)", results[line].stderr)
    assert found
    assert "misuse(" in source[int(found[1]) - 1]


def test_overflow_in_c_is_reported_as_rust_does(results: Results) -> None:
    for result in (results["control_flow overflow"], results["stock control_flow overflow"]):
        assert "has overflowed its stack" in result.stderr
        assert result.returncode == -signal.SIGABRT


@pytest.mark.parametrize("line", ["stray", "opens_stray"])
def test_stray_instructions_are_named_once(results: Results, line: str) -> None:
    library = next(Path(builds.isolated(), "build").glob("*/out/libstray.so")).read_bytes()
    pattern = r"stockade: warning: libstray.so has a stray (\w+) at offset (0x\w+)"
    found = re.findall(pattern, succeeds(results[line]).stderr)
    named = [(name, library[int(offset, 16) :][:3]) for name, offset in found]
    assert named == [("wrpkru", b"\x0f\x01\xef"), ("xrstor", b"\x0f\xae\x28")]
    assert len(results[line].stderr.splitlines()) == len(named)


def test_require_refuses_only_a_library_with_a_stray_instruction(results: Results) -> None:
    refused = results["required stray"]
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr.startswith("stockade: error: libstray.so has a stray wrpkru")
    assert succeeds(results["required libraries"]).stderr == ""


def test_accepted_library_is_not_reported(results: Results) -> None:
    assert succeeds(results["accepted stray"]).stderr == ""
