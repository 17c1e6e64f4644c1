"""The LLVM that the toolchain runs on.

Our code is compiled against the system's LLVM, since the released one has no headers. It runs on
the released one, which is profile-optimised, already in the toolchain, and needs few libraries.
"""

from functools import cache
from pathlib import Path

from . import files, released, system
from .config import settings, target
from .store import Product

#: Not `lib`, which cargo and rustup put on the library path: the system's clang would load it.
FOLDER = "lib/stockade/lib"
#: What `cargo llvm-cov` looks for in a toolchain. Like clang, they are taken from the system.
COVERAGE_TOOLS = ("llvm-cov", "llvm-profdata")


@cache
def product() -> Product:
    linked_name = Path(system.llvm("libdir"), "libLLVM.so").resolve().name
    major = settings()["llvm"]["version"].partition(".")[0]

    def make(out: Path) -> None:
        [library] = (released.stock().path / "lib").glob("libLLVM.so.*")
        files.link(library, out / FOLDER / linked_name)
        for tool in COVERAGE_TOOLS:
            launcher = out / "lib/rustlib" / target() / "bin" / tool
            files.write(launcher, f'#!/bin/sh\nexec {tool}-{major} "$@"\n')
            launcher.chmod(0o755)

    inputs = (Path(__file__), linked_name, major)
    return Product("llvm", "Select the released LLVM", 1, inputs, make, [released.stock()])
