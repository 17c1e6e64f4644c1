"""Runs cargo on a copy of a program, and says what that cost."""

import os
import re
import resource
from dataclasses import dataclass
from pathlib import Path

from xpy import files, released
from xpy.config import BUILD, TOOLCHAIN, Failure
from xpy.shell import Word, capture, clean_environment

WORK = BUILD / "build-time"
ANALYSIS = r"analysed `\w+`: (\d+) instructions, (\d+) steps, ([\d.]+) s, (\d+) MiB"


@dataclass(frozen=True)
class Analysis:
    instructions: int
    steps: int
    seconds: float
    mebibytes: int


@dataclass(frozen=True)
class Run:
    cpu_seconds: float
    stderr: str

    def analysis(self) -> Analysis:
        """Fails unless it ran exactly once, which also shows that the program is isolated."""
        [(instructions, steps, seconds, mebibytes)] = re.findall(ANALYSIS, self.stderr)
        return Analysis(int(instructions), int(steps), float(seconds), int(mebibytes))

    def lto_seconds(self) -> float:
        """Those of the step that links, optimises and emits the program."""
        return float(re.findall(r"time: +([\d.]+);.*\tfinish_ongoing_codegen", self.stderr)[-1])


def _cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


@dataclass(frozen=True)
class Copy:
    package: Path
    binary: str

    @staticmethod
    def of(package: Path, binary: str) -> "Copy":
        """Its path dependencies stay where they are."""
        folder = files.fresh(WORK / binary)
        files.copy_tree(package, folder)
        manifest = folder / "Cargo.toml"
        text = re.sub(
            r'path = "(\.\./.*?)"',
            lambda found: f"path = '{(package / found[1]).resolve()}'",
            manifest.read_text(),
        )
        files.write(manifest, text)
        copy = Copy(folder, binary)
        copy._cargo(released.stock().path, "fetch", "--locked")
        return copy

    def _cargo(self, toolchain: Path, *arguments: Word, **variables: str) -> Run:
        path = f"{toolchain / 'bin'}:{os.environ['PATH']}"
        env = clean_environment() | {"PATH": path, "CARGO_PROFILE_RELEASE_LTO": "fat"} | variables
        before = _cpu_seconds()
        done = capture(toolchain / "bin/cargo", *arguments, cwd=self.package, env=env)
        if done.returncode != 0:
            raise Failure(done.stderr)
        return Run(_cpu_seconds() - before, done.stderr)

    def _selection(self, profile: str) -> list[str]:
        return ["--locked", f"--profile={profile}", f"--bin={self.binary}"]

    def isolated(self, profile: str) -> Run:
        return self._cargo(TOOLCHAIN, "build", *self._selection(profile), STOCKADE_LOG="analysis")

    def stock(self, profile: str) -> Run:
        command = ["rustc", *self._selection(profile), "--target-dir=stock", "--", "-Ztime-passes"]
        # Naming the one crate leaves build scripts to believe that this is a stable compiler.
        return self._cargo(released.stock().path, *command, RUSTC_BOOTSTRAP=self.binary)
