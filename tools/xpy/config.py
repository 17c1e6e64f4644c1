"""Where things are, and what config.toml says."""

import os
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
TOOLCHAIN = BUILD / "toolchain"


class Failure(Exception):
    """Ends x.py with one line, which says what to do where that is known."""


@dataclass(frozen=True)
class Pin:
    """One file from a package registry."""

    registry: str
    package: str
    version: str
    sha256: str
    megabytes: int
    #: For PyPI: the ABI and the platform. Without them, the file is the source.
    wheel: str = ""


@cache
def settings() -> dict[str, Any]:
    try:
        return tomllib.loads((ROOT / "config.toml").read_text())
    except tomllib.TOMLDecodeError as error:
        raise Failure(f"config.toml: {error}") from error


def pin(name: str) -> Pin:
    return Pin(**settings()["downloads"][name])


def target() -> str:
    return str(settings()["toolchain"]["target"])


def cache_dir() -> Path:
    if chosen := os.environ.get("STOCKADE_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stockade"
