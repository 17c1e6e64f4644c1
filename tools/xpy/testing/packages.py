"""The project's Rust packages, and what cargo needs to work on each."""

from collections.abc import Callable
from pathlib import Path

from .. import driver, files, released, runtime, system
from ..config import ROOT
from ..store import work_dir

SPECIAL: dict[Path, Callable[[], dict[str, str]]] = {
    driver.SOURCE: driver.environment,
    runtime.SOURCE: runtime.environment,
}


def project_files() -> list[Path]:
    return [
        path
        for entry in sorted(ROOT.iterdir())
        if entry.name not in ("build", *files.GENERATED)
        for path in files.sources(entry)
    ]


def folders() -> list[Path]:
    """Every workspace; a lock file is what tells one from a mere member."""
    return [path.parent for path in project_files() if path.name == "Cargo.lock"]


def environment(package: Path) -> dict[str, str]:
    if package in SPECIAL:
        return SPECIAL[package]()
    return released.environment() | {
        "CARGO_TARGET_DIR": str(work_dir("packages")),
        "LLVM_CONFIG": str(system.llvm_config()),
    }
