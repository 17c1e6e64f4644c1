"""Running programs and talking to the user."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from .config import Failure

Word = str | Path


def say(message: str) -> None:
    """Progress goes to stderr, which leaves stdout to the program that `x.py run` starts."""
    print(message, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def run(
    *command: Word, cwd: Path | None = None, env: Mapping[str, str] | None = None, remedy: str = ""
) -> None:
    """Run a command whose output the user should see. `env` replaces the environment."""
    try:
        status = subprocess.call(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr
        )
    except FileNotFoundError as error:
        raise Failure(remedy or f"{error.filename} was not found") from error
    if status != 0:
        raise Failure(remedy or f"`{shlex.join(map(str, command))}` failed with status {status}")


def capture(
    *command: Word,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a command and leave its status and output to the caller."""
    return subprocess.run(
        command,
        cwd=cwd,
        env=env,
        timeout=timeout,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        check=False,
    )


def output(*command: Word, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Return what a command prints, which must succeed."""
    done = capture(*command, cwd=cwd, env=env)
    if done.returncode != 0:
        say((done.stdout + done.stderr).rstrip())
        raise Failure(f"`{shlex.join(map(str, command))}` failed with status {done.returncode}")
    return done.stdout.strip()


def clean_environment() -> dict[str, str]:
    """The user's environment without what would change a product behind its key's back."""
    exact = {"CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "CARGO_INCREMENTAL", "RUSTUP_TOOLCHAIN"}
    prefixes = (
        "RUSTC",
        "RUSTDOC",
        "RUSTFLAGS",
        "CARGO_BUILD_RUST",
        "CARGO_BUILD_TARGET",
        "CARGO_ENCODED_",
        "CARGO_PROFILE_",
        "CARGO_TARGET_",
    )
    return {
        name: value
        for name, value in os.environ.items()
        if name not in exact and not name.startswith(prefixes)
    }
