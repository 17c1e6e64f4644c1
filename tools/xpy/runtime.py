"""The runtime: runtime/core and its two copies of mimalloc, built with domains and without.

Each build is one member of an archive, and the passes leave an undefined symbol in the program that
only one of them defines. All that they share would also make the linker take the first member, so
`runtime.o` comes before the archive and gives those names weak definitions.

A third build, for libraries, has an archive of its own.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import abi, files, passes, released, std, system, workspace
from .abi import shared_facts, symbol
from .config import ROOT, settings, target
from .libc import table
from .shell import Word, clean_environment, output, run
from .store import Product, work_dir

SOURCE = ROOT / "runtime/core"
HEAP_ADDITIONS = SOURCE / "mimalloc"
#: It lies beside std, where rustc has every linker look.
ARCHIVE = "libstockade_runtime.a"

HEAP_OBJECT = "heap.o"
#: What runtime/core/src/memory calls. The rest of mimalloc is left out.
HEAP_EXPORTS = (
    *("mi_malloc", "mi_calloc", "mi_malloc_aligned", "mi_zalloc_aligned", "mi_realloc"),
    *("mi_free", "mi_usable_size", "mi_collect", "mi_option_set", "_mi_auto_process_init"),
)
#: The functions of a checked heap that are compiled for speed rather than size.
HEAP_HOT_PATHS = (
    *("mi_malloc", "mi_calloc", "mi_malloc_aligned", "mi_zalloc_aligned", "mi_realloc", "mi_free"),
    *("_mi_malloc_generic", "mi_page_extend_free", "mi_page_free_list_extend"),
)
HEAP_OPTIONS = {
    "NDEBUG": 1,
    "MI_DEBUG": 0,
    "MI_STATS": 0,
    "MI_PROFILE": 0,
    "MI_NO_CXX_NEW_HANDLER": 1,
    # The runtime starts the heaps, chooses their addresses, and lets no variable change them.
    "MI_PRIM_HAS_PROCESS_ATTACH": 1,
    "MI_NO_ALIGNED_HINT": 1,
    "MI_NO_GETENV": 1,
    "MI_MAX_DELAY_OUTPUT": 0,
    # Small arenas suit small regions and core dumps. The size is in KiB, and later ones grow.
    "MI_LIMITED_VA": 1,
    "MI_DEFAULT_ARENA_RESERVE": 64 * 1024,
    # With several heaps, huge pages would add megabytes to every small program.
    "MI_NO_THP": 1,
    "MI_DEFAULT_ALLOW_THP": 0,
}


@dataclass(frozen=True)
class Home:
    """The kind of file that a runtime ends up in."""

    #: Ends the names of its products and of its folder of work.
    suffix: str
    relocation: str
    thread_locals: str

    @property
    def c_flags(self) -> tuple[str, ...]:
        position = f"-f{self.relocation.upper()}"
        return ("-O2", position, "-fvisibility=hidden", f"-ftls-model={self.thread_locals}")

    @property
    def work(self) -> Path:
        return work_dir(f"runtime{self.suffix}")


EXECUTABLE = Home("", "pie", "local-exec")
LIBRARY = Home("-for-libraries", "pic", "local-dynamic")


def environment(home: Home = EXECUTABLE) -> dict[str, str]:
    """For any cargo command on the runtime."""
    flags = [f"-Crelocation-model={home.relocation}", f"-Ztls-model={home.thread_locals}"]
    flags.append("-Cforce-unwind-tables")
    # Otherwise `malloc` and `free` reach their settings and their heaps through the GOT.
    # `-Zdirect-access-external-data` would make an absent weak symbol look present.
    flags.append("-Zrelax-elf-relocations=yes")
    return released.environment(flags) | {
        "RUSTC_BOOTSTRAP": "1",
        "CARGO_TARGET_DIR": str(home.work),
    }


def mimalloc_source() -> Path:
    """Cargo fetches the package that the lock file pins, and verifies its hash."""
    command = ("metadata", "--format-version=1", "--locked")
    metadata = json.loads(output(released.cargo(), *command, cwd=SOURCE, env=environment()))
    package = next(it for it in metadata["packages"] if it["name"] == "libmimalloc-sys")
    return Path(package["manifest_path"]).with_name("mimalloc")


def compile_heap(home: Home, bitcode: Path, out: Path, *flags: Word) -> None:
    env = clean_environment() | {"STOCKADE_CONFINE_C": "heap"}
    run(system.llvm_tool("clang"), *home.c_flags, *flags, "-c", bitcode, "-o", out, env=env)


def copy_heap(heap: Product, prefix: str, folder: Path) -> Path:
    """Start the symbols by which `heap` and the runtime call each other with `prefix`."""
    names, out = (*HEAP_EXPORTS, *shared_facts()["heap_imports"]), folder / f"{prefix}_heap.o"
    renames = [f"--redefine-sym={it}={prefix}_{it}" for it in names]
    run(system.llvm_tool("llvm-objcopy"), *renames, heap.path / HEAP_OBJECT, out)
    return out


@cache
def mimalloc(home: Home) -> Product:
    def make(out: Path) -> None:
        source, bitcode = mimalloc_source(), out / "mimalloc.bc"
        defines = [f"-D{name}={value}" for name, value in HEAP_OPTIONS.items()]
        unoptimised = ("-emit-llvm", "-Xclang", "-disable-llvm-passes", f"-I{source}/include")
        # Away from its neighbours, the file that includes all others finds ours first.
        files.copy(source / "src/static.c", out / "static.c")
        run(
            system.llvm_tool("clang"),
            *(*home.c_flags, *defines, *unoptimised),
            *(f"-I{HEAP_ADDITIONS}", f"-I{source}/src", f"-ffile-prefix-map={source}=mimalloc"),
            *("-c", str(out / "static.c"), "-o", str(bitcode)),
        )
        (out / "static.c").unlink()
        keep = f"-internalize-public-api-list={','.join(HEAP_EXPORTS)}"
        run(system.llvm_tool("opt"), "-passes=internalize,globaldce", keep, bitcode, "-o", bitcode)
        compile_heap(home, bitcode, out / HEAP_OBJECT)
        files.copy(source / "LICENSE", out / "LICENSE")

    inputs = [Path(__file__), workspace.LOCK, settings()["llvm"]["version"]]
    inputs += files.sources(HEAP_ADDITIONS)
    name = f"mimalloc{home.suffix}"
    return Product(name, "Build a safe heap", 15, inputs, make, [released.stock()])


@cache
def checked_heaps(home: Home) -> Product:
    """Their free lists lie where a bug can rewrite them, so their own writes are checked."""

    def make(out: Path) -> None:
        plugin = f"-fpass-plugin={passes.product().path}/lib/stockade/passes.so"
        # Checks nearly double the code, which every program has in memory.
        bitcode, sizes = out / "mimalloc.bc", ("optsize", "minsize")
        small = ["-passes=forceattrs", *(f"-force-attribute={size}" for size in sizes)]
        fast = [f"-force-remove-attribute={hot}:{it}" for hot in HEAP_HOT_PATHS for it in sizes]
        opt = system.llvm_tool("opt")
        run(opt, *small, mimalloc(home).path / "mimalloc.bc", "-o", bitcode)
        run(opt, "-passes=forceattrs", *fast, bitcode, "-o", bitcode)
        compile_heap(home, bitcode, out / HEAP_OBJECT, plugin)

    needs = [mimalloc(home), passes.product()]
    return Product(f"checked-heaps{home.suffix}", "Build the checked heaps", 15, [], make, needs)


def combine(home: Home, objects: list[Path], out: Path, *flags: str) -> None:
    """Link into one object, in which only the hooks and `__stockade_` names stay global."""
    linker, objcopy = system.llvm_tool("ld.lld"), system.llvm_tool("llvm-objcopy")
    script = ("--script", SOURCE / "sections.ld", "--force-group-allocation")
    run(linker, "-r", *script, *flags, f"--undefined={symbol('gate')}", *objects, "-o", out)
    own = f"{symbol('prefix')}*"
    kept = (own, *table.read().hooks)
    keep = [f"--keep-global-symbol={name}" for name in kept]
    # A library's hooks serve only its own code.
    hidden = [own, *set(kept).intersection(exported(out))] if home is LIBRARY else [own]
    hide = [f"--set-symbol-visibility={name}=hidden" for name in sorted(hidden)]
    # The combined constants inherit the flags of strings, which would invite merging.
    plain = "--set-section-flags=.rodata=alloc,load,readonly,data"
    run(objcopy, "--wildcard", *keep, *hide, plain, "--strip-debug", out)
    # gdb ends a backtrace that moves to a lower stack, except in a function with this name.
    gates = ("forward_gate_with_keys", "forward_gate_without_keys")
    run(objcopy, *(f"--redefine-sym={gate}=__morestack" for gate in gates), out)


def build(home: Home, out: Path, feature: str = "") -> Path:
    command = ("build", "--profile=runtime", "--locked", "--no-default-features")
    run(released.cargo(), *command, f"--features={feature}", cwd=SOURCE, env=environment(home))
    heaps = files.fresh(home.work / "heaps")
    objects = [
        home.work / "runtime/libstockade_runtime.a",
        std.symboliser().path / std.SYMBOLISER,
        copy_heap(mimalloc(home), "safe", heaps),
        copy_heap(checked_heaps(home), "checked", heaps),
    ]
    alias = [] if feature else [f"--defsym={symbol('safe_malloc')}=safe_mi_malloc"]
    combine(home, objects, out, *alias)
    return out


def exported(built: Path) -> dict[str, str]:
    """The type of each global symbol that an object defines."""
    options = ("--format=sysv", "--extern-only", "--defined-only")
    listing = output(system.llvm_tool("llvm-nm"), *options, built)
    rows = (line.replace(" ", "").split("|") for line in listing.splitlines() if "|" in line)
    return {row[0]: row[3] for row in rows}


def write_placeholders(builds: list[Path], out: Path) -> None:
    """An object with an empty, weak definition of each symbol that all `builds` define."""
    first, *others = map(exported, builds)
    lines = ['.section .note.GNU-stack, "", @progbits']
    for name in sorted(set(first).intersection(*others)):
        # Linkers refuse to replace an ordinary symbol with a thread-local one.
        lines += [".tbss" if first[name] == "TLS" else ".text", f".weak {name}", f"{name}:"]
    source = builds[0].with_name("placeholders.s")
    files.write(source, "\n".join(lines) + "\n")
    run(system.llvm_tool("clang"), "-c", source, "-o", out, env=clean_environment())


def write_renames(archive: Path, out: Path) -> None:
    """The options by which objcopy gives a `staticlib` private names. `{}` stands for a suffix."""
    used = output(system.llvm_tool("llvm-nm"), "--format=just-symbols", "-g", archive).split()
    bounds = {name for name in used if name.startswith(("__start_", "__stop_"))}
    ours = {name for name in used if name.startswith(symbol("prefix"))}
    names = sorted({*bounds, *ours, *exported(archive)})
    sections = sorted({name.split("_", 3)[3] for name in bounds})
    stamps = (shared_facts()["section"][key] for key in ("stamp", "archived_stamp"))
    options = [
        *(f"--redefine-sym={name}={name}_{{}}" for name in names),
        *(f"--rename-section={name}={name}_{{}}" for name in sections),
        f"--rename-section={'='.join(stamps)}",
    ]
    files.write(out, "\n".join(options) + "\n")


def pack(archive: Path, *members: Path) -> None:
    run(system.llvm_tool("llvm-ar"), "rcsD", files.fresh(archive.parent) / archive.name, *members)


def make_for_executables(out: Path) -> None:
    members = files.fresh(EXECUTABLE.work / "members")
    plain = build(EXECUTABLE, members / "plain.o")
    with_domains = build(EXECUTABLE, members / "with_domains.o", "domains")
    archive = out / "lib/rustlib" / target() / "lib" / ARCHIVE
    pack(archive, plain, with_domains)
    # Without these, a linker exports a hook only if a library on its command line names it.
    exports = [f"-Wl,--export-dynamic-symbol={name}" for name in table.read().hooks]
    files.write(out / "lib/stockade/link-args", "\n".join([f"-l:{ARCHIVE}", *exports, ""]))
    write_placeholders([plain, with_domains], out / "lib/stockade/runtime.o")


def make_for_libraries(out: Path) -> None:
    members, folder = files.fresh(LIBRARY.work / "members"), out / "lib/stockade/library"
    built = build(LIBRARY, members / "stockade_runtime.o", "library")
    pack(folder / ARCHIVE, built)
    write_renames(folder / ARCHIVE, folder / "renames")


@cache
def product() -> Product:
    def make(out: Path) -> None:
        make_for_executables(out)
        make_for_libraries(out)
        files.copy(mimalloc(EXECUTABLE).path / "LICENSE", out / "share/doc/mimalloc/LICENSE")

    inputs: list[str | Path] = [Path(__file__), *workspace.inputs(SOURCE), *table.read().hooks]
    needs = [released.stock(), abi.product(), std.symboliser()]
    for home in (EXECUTABLE, LIBRARY):
        needs += [mimalloc(home), checked_heaps(home)]
    return Product("runtime", "Build the runtime", 60, inputs, make, needs)
