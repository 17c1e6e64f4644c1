"""ruff, mypy, pytest and maturin, installed in the cache rather than in the user's Python."""

import os
import sys
from functools import cache
from pathlib import Path

from ..config import BUILD, ROOT, settings
from ..downloads import pip
from ..shell import output
from ..store import Product


@cache
def product() -> Product:
    pins = [f"{name}=={version}" for name, version in settings()["python-tools"].items()]

    def make(out: Path) -> None:
        output(*pip(), "install", "--no-deps", "--only-binary=:all:", "--target", out, *pins)

    inputs = [sys.implementation.cache_tag, *pins]
    return Product(
        "python-tools", "Install ruff, mypy, pytest and maturin from PyPI", 20, inputs, make
    )


def environment() -> dict[str, str]:
    return os.environ | {
        "PYTHONPATH": f"{product().path}:{ROOT / 'tools'}",
        "MYPY_CACHE_DIR": str(BUILD / "mypy"),
        "RUFF_CACHE_DIR": str(BUILD / "ruff"),
    }
