"""The same binaries on a system without protection keys."""

import builds
import pytest
from scenarios import CORRECT, HOOKED
from support import VIOLATION, Result, run, succeeds, without_keys

WARNING = (
    "stockade: warning: libstray.so is not confined: this system has no memory protection keys\n"
)


def keyless(line: str, **variables: str) -> Result:
    program, *arguments = line.split()
    return run(
        without_keys(),
        builds.isolated() / program,
        *arguments,
        cwd=None,
        stdin="",
        **variables,
    )


@pytest.mark.parametrize("line", CORRECT)
def test_correct_program_behaves_as_with_stock_rust(line: str) -> None:
    program, *arguments = line.split()
    control = succeeds(run(builds.control() / program, *arguments))
    assert succeeds(keyless(line)).stdout == control.stdout != ""


@pytest.mark.parametrize("line", HOOKED)
def test_hooks_need_no_key(line: str) -> None:
    result = keyless(line)
    assert result.returncode != 0
    assert VIOLATION in result.stderr
    assert HOOKED[line] in result.stderr


def test_first_call_names_the_library_once() -> None:
    assert succeeds(keyless("stray")).stderr == WARNING


@pytest.mark.parametrize("line", ["stray idle", "pure"])
def test_nothing_is_printed_without_a_gated_call(line: str) -> None:
    assert succeeds(keyless(line)).stderr == ""


def test_require_refuses_to_start() -> None:
    result = keyless("stray", STOCKADE_FFI="require")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("stockade: error: libstray.so cannot be confined")


def test_require_lets_a_program_without_foreign_code_run() -> None:
    assert succeeds(keyless("pure", STOCKADE_FFI="require")).stdout == "ok\n"


def test_accepted_library_runs_silently_under_require() -> None:
    result = succeeds(run(without_keys(), builds.accepting()))
    assert (result.stdout, result.stderr) == ("started\nok\n", "")
