"""`passes.so`: the LLVM plugin."""

from functools import cache
from pathlib import Path

from . import abi, cmake, files, system
from .config import ROOT, settings
from .libc import table
from .store import Product

SOURCE = ROOT / "llvm-passes"


def project() -> cmake.Project:
    definitions = {
        "ABI_DIR": str(abi.folder()),
        "LLVM_CONFIG": str(system.llvm_config()),
        "CMAKE_C_COMPILER": str(system.llvm_tool("clang")),
        "CMAKE_CXX_COMPILER": str(system.llvm_tool("clang++")),
    }
    return cmake.Project("passes", SOURCE, definitions)


@cache
def product() -> Product:
    def make(out: Path) -> None:
        project().build("passes")
        files.copy(project().tree / "passes.so", out / "lib/stockade/passes.so")

    code = [*files.sources(SOURCE, "test"), *files.sources(ROOT / "svf-patches/flow")]
    code += [*files.sources(table.FOLDER), *files.sources(Path(table.__file__).parent)]
    options = [settings()["llvm"]["version"], cmake.build_type(), abi.header()]
    return Product("passes", "Build the LLVM passes", 90, [Path(__file__), *options, *code], make)
