"""`bin/cargo` and the C compiler that it selects: tools/fronts."""

from functools import cache
from pathlib import Path

from . import files, released, workspace
from .config import ROOT
from .store import Product, work_dir

SOURCE = ROOT / "tools/fronts"


@cache
def product() -> Product:
    def make(out: Path) -> None:
        env = released.environment() | {"CARGO_TARGET_DIR": str(work_dir("fronts"))}
        built = workspace.build(SOURCE, env=env)
        files.copy(built / "cargo", out / "bin/cargo")
        for name in ("stockade-cc", "stockade-c++"):
            files.copy(built / "stockade-cc", out / "lib/stockade" / name)

    inputs = [Path(__file__), *workspace.inputs(SOURCE, workspace.POLICY)]
    summary = "Build the fronts for cargo and the C compiler"
    return Product("fronts", summary, 10, inputs, make, [released.stock()])
