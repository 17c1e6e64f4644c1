"""`bin/cargo-stockade` and its verifier: tools/cargo-stockade."""

from functools import cache
from pathlib import Path

from . import files, released, system
from .config import ROOT, settings
from .shell import run
from .store import Product, work_dir

SOURCE = ROOT / "tools/cargo-stockade"


@cache
def product() -> Product:
    def make(out: Path) -> None:
        env = released.environment() | {
            "CARGO_TARGET_DIR": str(work_dir("subcommand")),
            "LLVM_CONFIG": str(system.llvm_config()),
        }
        run(released.cargo(), "build", "--release", "--locked", "--workspace", cwd=SOURCE, env=env)
        built = work_dir("subcommand") / "release"
        files.copy(built / "cargo-stockade", out / "bin/cargo-stockade")
        files.copy(built / "stockade-verify", out / "lib/stockade/verify")

    inputs = [Path(__file__), settings()["llvm"]["version"], *files.sources(SOURCE, "tests")]
    return Product("subcommand", "Build cargo stockade", 60, inputs, make, [released.stock()])
