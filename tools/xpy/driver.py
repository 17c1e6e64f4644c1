"""`bin/rustc`: compiler/driver, with the libraries that it loads."""

from functools import cache
from pathlib import Path

from . import files, llvm, released, rustc, system, workspace
from .config import ROOT, target
from .store import Product, work_dir

SOURCE = ROOT / "compiler/driver"


def environment(counts_branches: bool = False) -> dict[str, str]:
    """For any cargo command on the driver."""
    crates = rustc.product(counts_branches).path
    flags = [
        *("-Cprefer-dynamic", f"-L{crates}", f"-Lnative={system.llvm('libdir')}"),
        # Unlike a RUNPATH, an RPATH also serves the libraries' own dependencies.
        f"-Clink-arg=-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib:$ORIGIN/../{llvm.FOLDER}",
    ]
    return released.environment(flags) | {
        "RUSTC_BOOTSTRAP": "1",
        "CARGO_TARGET_DIR": str(work_dir("driver")),
        "LD_LIBRARY_PATH": str(crates),
    }


@cache
def product(counts_branches: bool = False) -> Product:
    compiler = rustc.product(counts_branches)

    def make(out: Path) -> None:
        built = workspace.build(SOURCE, env=environment(counts_branches), profile="driver")
        files.copy(built / "stockade-rustc", out / "bin/rustc")
        std = released.stock().path / "lib/rustlib" / target() / "lib"
        for library in [
            *compiler.path.glob("librustc_driver*.so"),
            *std.glob("libstd-*.so"),
        ]:
            files.link(library, out / "lib" / library.name)

    inputs = [Path(__file__), *workspace.inputs(SOURCE, workspace.POLICY)]
    needs = [compiler, released.stock()]
    return Product("driver", "Build the compiler's driver", 60, inputs, make, needs)
