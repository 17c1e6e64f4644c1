"""The released std, in the form in which an isolated program takes it.

rustc would read and link all of std for each program, and most of a small program would be std's
reader of debug information. Instead the passes link what the program uses of one prepared module,
and the reader is compiled once, for the runtime.
"""

import re
from functools import cache
from pathlib import Path
from string import Template

from . import abi, files, released, system
from .config import ROOT, settings, target
from .shell import Word, output
from .store import Product

SOURCE = ROOT / "runtime/std"
#: Has the module, and an empty archive in place of each crate in it.
FOLDER = "lib/stockade/std"
MODULE = "std.bc"
SYMBOLISER = "symboliser.o"
#: std and what it depends on, but for the panic runtimes and the compiler's built-in functions.
CRATES = (
    *("std", "core", "alloc", "libc", "unwind", "hashbrown", "std_detect", "cfg_if", "memchr"),
    *("addr2line", "adler2", "gimli", "miniz_oxide", "object", "rustc_demangle"),
)
#: The way into the reader: the body of std's `resolve`, which itself is inlined into its callers.
LOOK_UP = r"_R\w+5Cache11with_global\w+7resolve\w+"
EMPTY_ARCHIVE = "!<arch>\n"


def _llvm(tool: str, *arguments: Word, cwd: Path | None = None) -> str:
    return output(system.llvm_tool(tool), *arguments, cwd=cwd)


def _libraries() -> list[Path]:
    folder = released.stock().path / "lib/rustlib" / target() / "lib"
    return [next(folder.glob(f"lib{name}-*.rlib")) for name in CRATES]


@cache
def _whole() -> Product:
    def make(out: Path) -> None:
        parts = files.fresh(out / "parts")
        for library in _libraries():
            _llvm("llvm-ar", "x", library, cwd=parts)
        for part in parts.glob("*.rcgu.o"):
            _llvm("llvm-objcopy", f"--dump-section=.llvmbc={part.with_suffix('.bc')}", part)
        text = _llvm("llvm-link", "-S", *sorted(parts.glob("*.bc")))
        # Only a visible function can be called from another file, or replaced.
        visible = re.sub(rf"(?m)^define internal (?=fastcc void @{LOOK_UP}\()", "define ", text)
        files.write(parts / "whole.ll", visible)
        _llvm("llvm-as", parts / "whole.ll", "-o", out / MODULE)
        files.remove(parts)

    inputs = [Path(__file__), settings()["llvm"]["version"]]
    return Product("whole-std", "Join the bitcode of std", 5, inputs, make, [released.stock()])


def _filled_in(name: str, out: Path) -> Path:
    symbols = _llvm("llvm-nm", "--format=just-symbols", "-g", _whole().path / MODULE).split()
    template = Template((SOURCE / name).read_text())
    [look_up] = filter(re.compile(LOOK_UP).fullmatch, symbols)
    names = {"entry": abi.symbol("find_symbol"), "look_up": look_up}
    for ending in template.get_identifiers() - names.keys():
        [names[ending]] = (symbol for symbol in symbols if symbol.endswith(ending))
    files.write(out / name, template.substitute(names))
    return out / name


@cache
def product() -> Product:
    def make(out: Path) -> None:
        for library in _libraries():
            files.write(out / FOLDER / library.name, EMPTY_ARCHIVE)
        module, replacement = out / FOLDER / MODULE, _filled_in("resolve.ll", out)
        _llvm("llvm-link", _whole().path / MODULE, f"--override={replacement}", "-o", module)
        _llvm("opt", "-passes=globaldce", module, "-o", module)
        replacement.unlink()

    return Product("std", "Prepare std", 5, files.sources(SOURCE), make, [_whole(), abi.product()])


@cache
def symboliser() -> Product:
    """A private copy of that reader, which keeps all that it has in safe memory."""

    def make(out: Path) -> None:
        entry, module = _filled_in("symboliser.ll", out), out / "symboliser.bc"
        # These lists would keep std's constructor, and all of its panics.
        lists = ("--glob=llvm.used", "--glob=llvm.compiler.used")
        _llvm("llvm-extract", "--delete", *lists, _whole().path / MODULE, "-o", module)
        _llvm("llvm-link", entry, "--only-needed", module, "-o", module)
        keep = f"-internalize-public-api-list={abi.symbol('find_symbol')}"
        _llvm("opt", "-strip-debug", "-passes=internalize,globaldce", keep, module, "-o", module)
        # It runs only for a backtrace, but takes memory in every program.
        small = ("-force-attribute=optsize", "-force-attribute=minsize")
        _llvm("opt", "-passes=forceattrs,mergefunc", *small, module, "-o", module)
        _llvm("llc", "-filetype=obj", "-relocation-model=pic", module, "-o", out / SYMBOLISER)
        safe = abi.symbol("safe_prefix")
        trusted = {name: safe + name for name in ("malloc", "calloc", "posix_memalign")}
        trusted |= {name: abi.symbol(name) for name in ("realloc", "free", "munmap")}
        trusted["mmap64"] = abi.symbol("safe_mmap")
        renames = (f"--redefine-sym={old}={new}" for old, new in trusted.items())
        _llvm("llvm-objcopy", *renames, out / SYMBOLISER)

    summary, needs = "Build std's reader of backtraces", [_whole(), abi.product()]
    return Product("symboliser", summary, 15, files.sources(SOURCE), make, needs)
