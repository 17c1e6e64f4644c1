"""The project's Rust packages, and what cargo needs to work on each."""

from collections.abc import Callable
from pathlib import Path

from .. import driver, files, released, runtime, system, workspace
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
    """Each of the product's packages, and each other workspace, which is known by its lock file."""
    locks = [path for path in project_files() if path.name == "Cargo.lock"]
    return [*workspace.members(), *(lock.parent for lock in locks if lock != workspace.LOCK)]


def selection(folder: Path, flag: str) -> list[str]:
    """`flag` selects a whole workspace. The product's packages differ in flags, so go singly."""
    return [] if folder in workspace.members() else [flag]


def environment(package: Path) -> dict[str, str]:
    if package in SPECIAL:
        return SPECIAL[package]()
    return released.environment() | {
        "CARGO_TARGET_DIR": str(work_dir("packages")),
        "LLVM_CONFIG": str(system.llvm_config()),
    }
