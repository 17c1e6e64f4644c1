"""`bin/cargo-stockade` and its verifier: tools/cargo-stockade."""

from functools import cache
from pathlib import Path

from . import files, released, system, workspace
from .config import ROOT, settings
from .store import Product, work_dir

SOURCE = ROOT / "tools/cargo-stockade"


@cache
def product() -> Product:
    def make(out: Path) -> None:
        env = released.environment() | {
            "CARGO_TARGET_DIR": str(work_dir("subcommand")),
            "LLVM_CONFIG": str(system.llvm_config()),
        }
        built = workspace.build(SOURCE, SOURCE / "verify", env=env)
        files.copy(built / "cargo-stockade", out / "bin/cargo-stockade")
        files.copy(built / "stockade-verify", out / "lib/stockade/verify")

    inputs = [Path(__file__), settings()["llvm"]["version"], *workspace.inputs(SOURCE)]
    return Product("subcommand", "Build cargo stockade", 60, inputs, make, [released.stock()])
