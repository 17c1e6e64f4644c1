"""A C library in a WebAssembly sandbox, built as RLBox builds one: by way of wasm2c."""

import re
from pathlib import Path

from .. import files, released, system
from ..shell import output, run
from .suites import SOURCE, Program

GLUE = SOURCE / "peers"
TARGET = ("--target=wasm32-wasi", "-O3", "-DNDEBUG")
HOST_FLAGS = ("-O3", "-fPIC", "-std=gnu23")


def entry_points(program: Program) -> list[str]:
    return re.findall(r"(?m)^WRAP\((\w+)\)", (GLUE / f"{program.suite}.c").read_text())


def _archive(program: Program, workspace: Path, folder: Path) -> Path:
    """The crate's own build script knows its files, so it is handed a compiler for WebAssembly."""
    flags = " ".join(TARGET)
    env = released.environment() | {
        "CARGO_TARGET_DIR": str(folder),
        "CRATE_CC_NO_DEFAULTS": "1",
        "AR": str(system.llvm_tool("llvm-ar")),
        "CC": str(system.llvm_tool("clang")),
        "CXX": str(system.llvm_tool("clang++")),
        "CFLAGS": flags,
        "CXXFLAGS": f"{flags} -fno-exceptions",
    }
    package = f"--package={program.suite}-suite"
    run(released.cargo(), "check", "--locked", "--quiet", package, cwd=workspace, env=env)
    return next(folder.glob(f"debug/build/{program.sandboxed}-*/out/**/*.a"))


def link_arguments(program: Program, workspace: Path, folder: Path) -> list[str]:
    """Builds the sandbox, and returns what makes a program call it in place of the library."""
    archive, names = _archive(program, workspace, folder / "target"), entry_points(program)
    module, code, built = (folder / name for name in ("library.wasm", "library.c", "sandbox.o"))
    exports = [f"-Wl,--export={name}" for name in (*names, "malloc", "free")]
    library = ("-nostartfiles", "-Wl,--no-entry", "-fno-exceptions", *exports)
    output(system.llvm_tool("clang++"), *TARGET, *library, archive, "-o", module)
    run("wasm2c", "--module-name=library", module, "-o", code)
    files.write(
        whole := folder / "whole.c", f'#include "{code.name}"\n#include "{program.suite}.c"\n'
    )
    includes = (f"-I{GLUE}", f"-I{folder}")
    output(system.llvm_tool("clang"), *HOST_FLAGS, *includes, "-c", whole, "-o", built)
    return [str(built), "-lwasm-rt-impl", "-lm", *(f"-Wl,--wrap={name}" for name in names)]
