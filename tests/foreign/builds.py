"""Builds tests/foreign/programs, once for all tests."""

import shutil
from functools import cache
from pathlib import Path

from support import Workspace, isolating, stock

from xpy import files
from xpy.config import BUILD

HERE = Path(__file__).parent
#: The test command empties this folder when the toolchain changes.
OUTPUT = BUILD / "tests/isolated/foreign"


@cache
def _build(name: str, toolchain: Path, policy: str = "", *arguments: str) -> Path:
    with files.locked(OUTPUT / f"{name}.lock"):
        workspace = Workspace(OUTPUT / name, toolchain)
        ignore = shutil.ignore_patterns("target")
        shutil.copytree(HERE / "programs", workspace.root, ignore=ignore, dirs_exist_ok=True)
        if policy:
            workspace.policy(policy)
        return workspace.build("--locked", *arguments).parent


def isolated() -> Path:
    return _build("isolated", isolating())


def control() -> Path:
    return _build("control", stock())


def accepting() -> Path:
    """The `stray` program, under a policy that requires keys but accepts its library."""
    policy = 'ffi = "require"\naccept = ["stray"]\n'
    return _build("accepting", isolating(), policy, "--bin=stray") / "stray"
