"""The points-to solver: a process of its own, with SVF and the newer C library that SVF needs."""

from functools import cache
from pathlib import Path

from . import abi, cmake, files
from .config import ROOT
from .downloads import unpacked
from .store import Product

SOURCE = ROOT / "svf-patches/solver"
TESTS = ROOT / "svf-patches/test"
C_LIBRARY = ("ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6")


@cache
def cxx_runtime() -> Product:
    packages = [unpacked("libstdcxx"), unpacked("libgcc")]

    def make(out: Path) -> None:
        for package in packages:
            files.link_tree(package.path / "lib", out)

    return Product("cxx-runtime", "Assemble SVF's C++ runtime", 1, [], make, packages)


def needs() -> list[Product]:
    return [unpacked("svf"), unpacked("sysroot"), cxx_runtime()]


def _svf() -> Path:
    return unpacked("svf").path / "pysvf/SVF"


def _sysroot() -> Path:
    return unpacked("sysroot").path / "x86_64-conda-linux-gnu/sysroot"


def project() -> cmake.Project:
    # SVF's option parser fails when its headers are compiled with clang.
    paths = {"SVF_DIR": _svf(), "SYSROOT": _sysroot(), "CXX_RUNTIME": cxx_runtime().path}
    return cmake.Project(
        "solver", SOURCE, {"CMAKE_CXX_COMPILER": "g++", "ABI_DIR": abi.folder(), **paths}
    )


def _inputs() -> list[str | Path]:
    code = [*files.sources(SOURCE), *files.sources(SOURCE.parent / "flow")]
    return [cmake.build_type(), abi.header(), Path(__file__), *code]


@cache
def product() -> Product:
    def make(out: Path) -> None:
        project().build("stockade-solver")
        folder = out / "lib/stockade/svf"
        files.copy(project().tree / "stockade-solver", folder / "stockade-solver")
        for library in [
            _svf() / "Release-build/lib/libSvfCore.so.3",
            _svf() / "z3.obj/bin/libz3.so",
            *(cxx_runtime().path / name for name in ("libstdc++.so.6", "libgcc_s.so.1")),
            *(_sysroot() / "lib64" / name for name in C_LIBRARY),
        ]:
            files.link(library, folder / library.name)
        files.copy(SOURCE / "launch.sh", launcher := out / "lib/stockade/solver")
        launcher.chmod(0o755)

    return Product("solver", "Build the solver on SVF", 70, _inputs(), make, needs())


@cache
def oracle() -> Product:
    """For the solver's tests alone: a program that solves a flow with SVF's own solver."""

    def make(out: Path) -> None:
        project().build("stockade-oracle")
        files.copy(project().tree / "stockade-oracle", out / "stockade-oracle")

    code = [path for path in files.sources(TESTS / "oracle") if path.suffix in (".cpp", ".h")]
    return Product("oracle", "Build the solver's oracle", 30, [*_inputs(), *code], make, needs())
