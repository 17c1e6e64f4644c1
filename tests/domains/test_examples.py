"""examples/thumbnails and examples/signer, each with the control that it carries."""

import signal
from functools import cache

import programs
import pytest
from foreign.batch import run_with_keys
from support import Result, run, succeeds

LINES = ["thumbnails", "thumbnails /unconfined", "signer", "signer --no-vault"]
EVERYWHERE = pytest.mark.parametrize("where", ["keyless", "keys"])


def _command(line: str) -> list[str]:
    name, *arguments = line.split()
    return [programs.example(name), *arguments]


@cache
def _with_keys() -> dict[str, Result]:
    return dict(zip(LINES, run_with_keys([_command(line) for line in LINES]), strict=True))


def example(where: str, line: str) -> Result:
    return _with_keys()[line] if where == "keys" else run(programs.without_keys(), *_command(line))


@EVERYWHERE
def test_server_answers_after_its_decoder_crashed(where: str) -> None:
    assert example(where, "thumbnails /unconfined").returncode == -signal.SIGSEGV
    result = succeeds(example(where, "thumbnails"))
    assert result.stdout.splitlines() == [
        "POST /: 200 OK, a picture of 64x48",
        "POST /faulty: 500 Internal Server Error, the decoder crashed",
        "POST /: 200 OK, a picture of 64x48",
    ]
    assert "domain `libpng` made a stray access: write at 0x" in result.stderr


def test_program_without_a_sandbox_has_no_foreign_call() -> None:
    succeeds(run(programs.without_keys(), programs.example("signer"), STOCKADE_FFI="require"))


@EVERYWHERE
def test_key_survives_an_over_read(where: str) -> None:
    assert ", with the key\n" in succeeds(example(where, "signer --no-vault")).stdout
    assert succeeds(example(where, "signer")).stdout.splitlines() == [
        "the echo of 4 bytes returned 800, without the key",
        "signature valid: true",
    ]
