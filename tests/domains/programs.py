"""Builds the programs of this suite, once for all tests."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import support
from support import Result, Workspace, isolating, stock, succeeds

from xpy import files
from xpy.config import BUILD, ROOT

HERE = Path(__file__).parent


def _output(toolchain: Path) -> Path:
    """The test command empties the second of these when the toolchain changes."""
    return BUILD / ("tests/domains" if toolchain == stock() else "tests/isolated/domains")


def cargo(toolchain: Path, package: Path, *arguments: str, flags: Sequence[str] = ()) -> Result:
    """The packages share a target folder, and so their dependencies."""
    target = str(_output(toolchain))
    workspace = Workspace(package, toolchain)
    for_rustc = ["--", *flags] if flags else []
    return workspace.cargo(*arguments, "--release", "--locked", *for_rustc, CARGO_TARGET_DIR=target)


@cache
def _built(toolchain: Path, package: Path) -> Result:
    # The verifier's build serves for running too, which saves linking twice.
    return cargo(
        toolchain, package, *(["build"] if toolchain == stock() else ["stockade", "verify"])
    )


def _build(toolchain: Path, package: Path, name: str) -> str:
    with files.locked(_output(toolchain) / "tests.lock"):
        succeeds(_built(toolchain, package))
    return str(_output(toolchain) / "release" / name)


def scenarios(toolchain: Path) -> str:
    return _build(toolchain, HERE / "program", "scenarios")


def example(name: str) -> str:
    return _build(isolating(), ROOT / "examples" / name, name)


def link(name: str, flags: Sequence[str], destination: Path) -> None:
    """Build one of the scenarios' examples, isolated."""
    output = _output(isolating())
    with files.locked(output / "tests.lock"):
        succeeds(cargo(isolating(), HERE / "program", "rustc", f"--example={name}", flags=flags))
        files.copy(output / "release/examples" / name, destination)


def without_keys() -> str:
    return str(support.without_keys())


def stepper() -> str:
    return str(support.c_tool(HERE / "step.c"))
