"""The source of the `stockade` crate, which users name as a path dependency."""

from functools import cache
from pathlib import Path

from . import files
from .config import ROOT
from .store import Product

SOURCE = ROOT / "runtime/stockade"


@cache
def product() -> Product:
    def make(out: Path) -> None:
        files.copy_tree(SOURCE, out / "lib/stockade/crate")

    inputs = [Path(__file__), *files.sources(SOURCE)]
    return Product("crate", "Copy the `stockade` crate", 1, inputs, make)
