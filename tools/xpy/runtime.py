"""The runtime: runtime/core and its copies of mimalloc, built with domains and without.

Each build is one member of an archive, and the passes leave an undefined symbol in the program that
only one of them defines. All that they share would also make the linker take the first member, so
`runtime.o` comes before the archive and gives those names weak definitions. Each heap but the
safe one is a further member, which the passes ask for in the same way.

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
#: What runtime/core/src/memory/heap_system.rs replaces, for each heap.
SYSTEM_CALLS = ("mmap", "munmap", "mprotect", "madvise", "syscall", "prctl", "describe_blocks")
KEYED_IMPORTS = (*SYSTEM_CALLS, "pthread_key_create", "pthread_atfork")
HEAP_IMPORTS = {"safe": KEYED_IMPORTS, "held": KEYED_IMPORTS, "unsafe": SYSTEM_CALLS}
CHECKED_HEAPS = ("held", "unsafe")
#: As in sections.ld.
CODE_SECTION = "stockade_runtime"
WORD = 8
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


def compile_heap(home: Home, bitcode: Path, name: str, out: Path, *flags: Word) -> None:
    env = clean_environment() | {"STOCKADE_CONFINE_C": f"{name}-heap"}
    run(system.llvm_tool("clang"), *home.c_flags, *flags, "-c", bitcode, "-o", out, env=env)


def copy_heap(home: Home, name: str, prefix: str, out: Path, *flags: str) -> Path:
    """Copy the heap called `name`, and start its symbols with `prefix`."""
    imports = SYSTEM_CALLS if home is LIBRARY else HEAP_IMPORTS[name]
    renames = [f"--redefine-sym={it}={prefix}_{it}" for it in (*HEAP_EXPORTS, *imports)]
    if home is LIBRARY:
        renames.append(f"--redefine-sym=pthread_key_create={symbol('create_key')}")
    heap = mimalloc(home) if name == "safe" else checked_heap(name, home)
    run(system.llvm_tool("llvm-objcopy"), *renames, *flags, heap.path / f"{name}_heap.o", out)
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
        compile_heap(home, bitcode, "safe", out / "safe_heap.o")
        files.copy(source / "LICENSE", out / "LICENSE")

    inputs = [Path(__file__), workspace.LOCK, settings()["llvm"]["version"]]
    inputs += files.sources(HEAP_ADDITIONS)
    name = f"mimalloc{home.suffix}"
    return Product(name, "Build a safe heap", 15, inputs, make, [released.stock()])


@cache
def checked_heap(name: str, home: Home) -> Product:
    """Its free lists lie where a bug can rewrite them, so its own writes are checked."""

    def make(out: Path) -> None:
        plugin = f"-fpass-plugin={passes.product().path}/lib/stockade/passes.so"
        # Checks nearly double the code, which every program has in memory.
        bitcode, sizes = out / "mimalloc.bc", ("optsize", "minsize")
        small = ["-passes=forceattrs", *(f"-force-attribute={size}" for size in sizes)]
        fast = [f"-force-remove-attribute={hot}:{it}" for hot in HEAP_HOT_PATHS for it in sizes]
        opt = system.llvm_tool("opt")
        run(opt, *small, mimalloc(home).path / "mimalloc.bc", "-o", bitcode)
        run(opt, "-passes=forceattrs", *fast, bitcode, "-o", bitcode)
        compile_heap(home, bitcode, name, out / f"{name}_heap.o", plugin)

    needs = [mimalloc(home), passes.product()]
    return Product(
        f"{name}-heap{home.suffix}", f"Build a checked heap for {name} memory", 15, [], make, needs
    )


def arena_prefix(number: int) -> str:
    return f"{symbol('arena_prefix')}{number}"


def heap_arenas(kind: str) -> list[int]:
    """The numbers of the arenas that have a heap of this class."""
    return [int(number) for number, it in shared_facts()["heap_arenas"].items() if it == kind]


def unsafe_arena_flags(number: int) -> list[str]:
    """The checks of such a copy take its arena for the whole region."""
    narrowed = {
        symbol("region_base"): f"{arena_prefix(number)}_base",
        symbol("region_size"): symbol("slot_size"),
        symbol("check_slow"): symbol("check_heap"),
    }
    return [
        *(f"--redefine-sym={old}={new}" for old, new in narrowed.items()),
        # It writes its thread-locals only by name, and the list is searched for many a write.
        f"--remove-section={shared_facts()['section']['unsafe_tls']}",
    ]


def held_arena_flags(number: int) -> list[str]:
    """The last one is that of `Protected` values."""
    widened = f"--redefine-sym={symbol('suspect_range_size')}={symbol('entitled_range_size')}"
    return [widened] if number == heap_arenas("held")[-1] else []


def further_heaps(home: Home, folder: Path) -> list[Path]:
    def member(kind: str, prefix: str, request: str, *flags: str) -> Path:
        renames = [f"--rename-section={it}={CODE_SECTION}" for it in (".text", ".text.unlikely.")]
        defined = f"--add-symbol={request}=.rodata:0,global,hidden"
        out = folder / f"{prefix.lstrip('_')}.o"
        return copy_heap(home, kind, prefix, out, *flags, *renames, defined)

    heaps = [member("held", symbol("held_heap"), symbol("uses_held_heap"))]
    for kind, flags_for in (("unsafe", unsafe_arena_flags), ("held", held_arena_flags)):
        for number in heap_arenas(kind):
            request = f"{symbol('uses_arena_prefix')}{number}"
            heaps.append(member(kind, arena_prefix(number), request, *flags_for(number)))
    return heaps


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
    # Only the safe heap and the first arena's are in every program.
    prefixes = (f"{symbol('arena_prefix')}[1-9]*", symbol("held_heap"))
    optional = [f"--weaken-symbol={prefix}_mi_*" for prefix in prefixes]
    run(objcopy, "--wildcard", *keep, *hide, plain, *optional, "--strip-debug", out)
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
        copy_heap(home, "safe", "safe", heaps / "safe_heap.o"),
    ]
    bases = [
        f"--defsym={arena_prefix(number)}_base={symbol('slot_bases')}+{WORD * number}"
        for number in heap_arenas("unsafe")
    ]
    alias = [] if feature else [f"--defsym={symbol('safe_malloc')}=safe_mi_malloc"]
    combine(home, objects, out, *bases, *alias)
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
    pack(archive, plain, with_domains, *further_heaps(EXECUTABLE, members))
    # Without these, a linker exports a hook only if a library on its command line names it.
    exports = [f"-Wl,--export-dynamic-symbol={name}" for name in table.read().hooks]
    files.write(out / "lib/stockade/link-args", "\n".join([f"-l:{ARCHIVE}", *exports, ""]))
    write_placeholders([plain, with_domains], out / "lib/stockade/runtime.o")


def make_for_libraries(out: Path) -> None:
    members, folder = files.fresh(LIBRARY.work / "members"), out / "lib/stockade/library"
    built = build(LIBRARY, members / "stockade_runtime.o", "library")
    pack(folder / ARCHIVE, built, *further_heaps(LIBRARY, members))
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
        needs += [mimalloc(home), *(checked_heap(name, home) for name in CHECKED_HEAPS)]
    return Product("runtime", "Build the runtime", 60, inputs, make, needs)
