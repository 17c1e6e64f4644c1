"""The cargo workspace that holds the product's Rust packages."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

from . import files, released
from .config import ROOT
from .shell import run

MANIFEST = ROOT / "Cargo.toml"
LOCK = ROOT / "Cargo.lock"
ABI = ROOT / "abi"
POLICY = ROOT / "compiler/policy"


def members() -> list[Path]:
    return [ROOT / name for name in tomllib.loads(MANIFEST.read_text())["workspace"]["members"]]


def inputs(*packages: Path) -> list[Path]:
    """The files that go into a build of `packages`."""
    own = [path for package in packages for path in files.sources(package, "tests")]
    return [MANIFEST, LOCK, ABI / "Cargo.toml", *files.sources(ABI / "src"), *own]


def build(*packages: Path, env: Mapping[str, str], profile: str = "release") -> Path:
    """Return the folder in which cargo has left the result."""
    for package in packages:
        run(released.cargo(), "build", f"--profile={profile}", "--locked", cwd=package, env=env)
    return Path(env["CARGO_TARGET_DIR"]) / profile
