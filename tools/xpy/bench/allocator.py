"""The baseline's `malloc`: the very bitcode of the safe heap, on the real system calls."""

from functools import cache
from pathlib import Path

from .. import runtime, system
from ..abi import symbol
from ..shell import run
from ..store import Product
from .suites import SOURCE

OBJECT = "malloc.o"
#: For a program with vaults. The `stockade` crate defines these names, and passes the calls on.
BEHIND_VAULTS = "next_malloc.o"
INTERPOSED = ("malloc", "calloc", "posix_memalign", "realloc", "free", "malloc_usable_size")


@cache
def product() -> Product:
    entry_points = SOURCE / "baseline/malloc.c"

    def make(out: Path) -> None:
        clang, bitcode = system.llvm_tool("clang"), out / "malloc.bc"
        include = f"-I{runtime.mimalloc_source()}/include"
        run(
            clang,
            *runtime.EXECUTABLE.c_flags,
            include,
            "-emit-llvm",
            "-c",
            entry_points,
            "-o",
            bitcode,
        )
        heap = runtime.mimalloc(runtime.EXECUTABLE).path / "mimalloc.bc"
        run(system.llvm_tool("llvm-link"), bitcode, heap, "-o", bitcode)
        # Otherwise the baseline would pay for a jump that a real build of mimalloc lacks.
        inline = "-force-attribute=mi_free:alwaysinline"
        run(system.llvm_tool("opt"), "-passes=forceattrs", inline, bitcode, "-o", bitcode)
        run(clang, *runtime.EXECUTABLE.c_flags, "-c", bitcode, "-o", out / OBJECT)
        renames = [f"--redefine-sym={it}={symbol('next_prefix')}{it}" for it in INTERPOSED]
        run(system.llvm_tool("llvm-objcopy"), *renames, out / OBJECT, out / BEHIND_VAULTS)

    inputs = [Path(__file__), entry_points]
    return Product(
        "baseline-heap",
        "Build the baseline's heap",
        10,
        inputs,
        make,
        [runtime.mimalloc(runtime.EXECUTABLE)],
    )
