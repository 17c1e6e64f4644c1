"""`bin/cargo` and the C compiler that it selects: tools/fronts."""

from functools import cache
from pathlib import Path

from . import files, released
from .config import ROOT
from .shell import run
from .store import Product, work_dir

SOURCE = ROOT / "tools/fronts"


@cache
def product() -> Product:
    def make(out: Path) -> None:
        env = released.environment() | {"CARGO_TARGET_DIR": str(work_dir("fronts"))}
        run(released.cargo(), "build", "--release", "--locked", cwd=SOURCE, env=env)
        built = work_dir("fronts") / "release"
        files.copy(built / "cargo", out / "bin/cargo")
        for name in ("stockade-cc", "stockade-c++"):
            files.copy(built / "stockade-cc", out / "lib/stockade" / name)

    inputs = [Path(__file__), *files.sources(SOURCE)]
    summary = "Build the fronts for cargo and the C compiler"
    return Product("fronts", summary, 10, inputs, make, [released.stock()])
