"""Builds a copy of tests/crates outside the checkout, as a user would."""

import os
import re
import shutil
import signal
import subprocess
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from xpy import files
from xpy.config import BUILD, ROOT
from xpy.shell import Word, clean_environment

Result = subprocess.CompletedProcess[str]
VIOLATION = "stockade: violation: "
SECONDS = 3600
CHECKING = {"STOCKADE_CHECK_ANALYSIS": "1"}


def isolating() -> Path:
    return Path(os.environ["ISOLATING_TOOLCHAIN"])


def stock() -> Path:
    return Path(os.environ["STOCK_TOOLCHAIN"])


def run(*command: Word, cwd: Path | None = None, stdin: str = "", **variables: str) -> Result:
    return subprocess.run(
        command,
        cwd=cwd,
        env=clean_environment() | {"RUST_BACKTRACE": "0"} | variables,
        input=stdin,
        capture_output=True,
        errors="replace",
        timeout=SECONDS,
        check=False,
    )


def succeeds(result: Result) -> Result:
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@dataclass
class Workspace:
    root: Path
    toolchain: Path = field(default_factory=isolating)

    @staticmethod
    def copy_to(root: Path, source: Path = ROOT / "tests/crates") -> "Workspace":
        shutil.copytree(source, root, ignore=shutil.ignore_patterns("target"))
        return Workspace(root)

    def with_stock(self) -> "Workspace":
        return Workspace(self.root, stock())

    def cargo(self, *arguments: Word, **variables: str) -> Result:
        tools = self.toolchain / "bin"
        variables = {"PATH": f"{tools}:{os.environ['PATH']}"} | variables
        return run(tools / "cargo", *arguments, cwd=self.root, stdin="", **variables)

    def build(self, *arguments: Word, **variables: str) -> Path:
        """Build the `app` package for release, and return where its program should be."""
        succeeds(self.cargo("build", "--release", *arguments, **variables))
        return self.root / "target/release/app"

    def policy(self, text: str) -> None:
        (self.root / "stockade.toml").write_text(text)


@cache
def built(package: Path, toolchain: Path, **variables: str) -> Path:
    """A folder with the package's release programs. Their dependencies outlive the test run."""
    kind = "isolated" if toolchain == isolating() else "stock"
    target = BUILD / "tests" / kind / package.relative_to(ROOT / "tests")
    with files.locked(target / "lock"):
        Workspace(package, toolchain).build("--locked", "--target-dir", target, **variables)
        # Another worker may be running the copies that are there.
        programs = target / "-".join(["programs", *variables])
        for path in filter(Path.is_file, (target / "release").iterdir()):
            files.copy(path, programs / path.name)
    return programs


@cache
def c_tool(source: Path) -> Path:
    """A program of one C file, built by the system's compiler."""
    tool = BUILD / "tests/tools" / source.stem
    with files.replacing(tool) as temporary:
        succeeds(run("gcc", source, "-o", temporary))
    return tool


def without_keys() -> Path:
    """Runs its arguments with `pkey_alloc` failing."""
    return c_tool(ROOT / "tests/without_keys.c")


def assert_as_foreseen(stderr: str) -> None:
    """Programs ran in the checking mode, and every write hit an object that it was expected to."""
    assert not re.findall(r"stockade: unforeseen: .*", stderr)
    assert re.search(r"stockade: observed [1-9]", stderr), stderr


def regions(stderr: str) -> list[range]:
    found = re.findall(r"stockade: unsafe region (0x\w+)-(0x\w+)", stderr)
    return [range(int(low, 16), int(high, 16)) for low, high in found]


def assert_violation(result: Result) -> None:
    assert result.stderr.startswith(VIOLATION), result.stdout + result.stderr
    assert result.returncode == -signal.SIGABRT


def assert_isolated(program: Path) -> None:
    assert succeeds(run(program)).stdout == "secret intact\n"
    aimed = run(program, "aimed")
    assert_violation(aimed)
    assert "careless/src/lib.rs:6" in aimed.stderr


def assert_exposed(program: Path) -> None:
    assert succeeds(run(program, "aimed")).stdout == "secret corrupted\n"


def assert_refused(result: Result, *words: str) -> None:
    """The build failed, and one line names the cause."""
    assert result.returncode != 0
    assert "panicked" not in result.stderr
    lines = [
        line for line in result.stderr.splitlines() if "error" in line and "`rustc" not in line
    ]
    assert any(all(word in line for word in words) for line in lines), result.stderr
