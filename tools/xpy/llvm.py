"""The system's LLVM, bundled so that the toolchain works on a machine without it."""

import re
from functools import cache
from pathlib import Path

from . import files, system
from .shell import output
from .store import Product

#: Not `lib`, which cargo and rustup put on the library path of users' programs. The name is
#: still `lib` because libLLVM looks for its own dependencies in `$ORIGIN/../lib`.
FOLDER = "lib/stockade/lib"
#: Any machine that can link a program has these, and they must match its loader.
ALWAYS_PRESENT = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")


def library() -> Path:
    return Path(system.llvm("libdir"), "libLLVM.so").resolve()


def bundled() -> list[Path]:
    needed = map(Path, re.findall(r"=> (/.*) \(0x", output("ldd", library())))
    return [library(), *(path for path in needed if not ALWAYS_PRESENT.match(path.name))]


@cache
def product() -> Product:
    def make(out: Path) -> None:
        for path in bundled():
            files.copy(path, out / FOLDER / path.name)

    # Hashing 200 MB on every run would be slow, and an upgrade changes size or time.
    stamps = [f"{path} {path.stat().st_size} {path.stat().st_mtime}" for path in bundled()]
    return Product("llvm", "Bundle LLVM's libraries", 2, [Path(__file__), *stamps], make)
