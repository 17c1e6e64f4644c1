"""`runtime.o`: runtime/core as one relocatable object."""

from functools import cache
from pathlib import Path

from . import files, released
from .config import ROOT
from .shell import run
from .store import Product, work_dir

SOURCE = ROOT / "runtime/core"


def environment() -> dict[str, str]:
    """For any cargo command on the runtime."""
    return released.environment() | {"CARGO_TARGET_DIR": str(work_dir("runtime"))}


@cache
def product() -> Product:
    def make(out: Path) -> None:
        run(released.cargo(), "build", "--release", "--locked", cwd=SOURCE, env=environment())
        archive = next((work_dir("runtime") / "release").glob("*.a"))
        (out / "lib/stockade").mkdir(parents=True)
        run("ld", "-r", "--whole-archive", archive, "-o", out / "lib/stockade/runtime.o")

    inputs = [Path(__file__), *files.sources(SOURCE)]
    return Product("runtime", "Build the runtime", 40, inputs, make, [released.stock()])
