"""What abi/src defines, generated for C++ and Python."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from . import files, released, workspace
from .config import BUILD
from .shell import run
from .store import Product, obtain, work_dir

HEADER = "abi/Abi.h"


@cache
def product() -> Product:
    def make(out: Path) -> None:
        env = released.environment() | {"CARGO_TARGET_DIR": str(work_dir("abi"))}
        run(workspace.build(workspace.ABI, env=env) / "generate", out)

    inputs = [Path(__file__), *workspace.inputs()]
    return Product("abi", "Generate the ABI for C++", 3, inputs, make, [released.stock()])


def folder() -> Path:
    """Its files change only with their content, which spares CMake a rebuild."""
    obtain(product())
    files.mirror(product().path, BUILD / "generated")
    return BUILD / "generated"


def header() -> str:
    return (folder() / HEADER).read_text()


def shared_facts() -> dict[str, Any]:
    return dict(json.loads((product().path / "abi.json").read_text()))


def symbol(key: str) -> str:
    return str(shared_facts()["symbol"][key])
