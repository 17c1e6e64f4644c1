"""The runtime: runtime/core and its copies of mimalloc, built with domains and without.

Each build is one member of an archive, and the passes leave an undefined symbol in the program that
only one of them defines. All that they share would also make the linker take the first member, so
`runtime.o` comes before the archive and gives those names weak definitions. Each arena's heap is
a further member, which the passes ask for in the same way.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

from . import abi, files, passes, released, system, workspace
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
C_FLAGS = ("-O2", "-fPIE", "-fvisibility=hidden", "-ftls-model=local-exec")


def environment() -> dict[str, str]:
    """For any cargo command on the runtime."""
    flags = ["-Crelocation-model=pie", "-Ztls-model=local-exec", "-Cforce-unwind-tables"]
    # Otherwise `malloc` and `free` reach their settings and their heaps through the GOT.
    # `-Zdirect-access-external-data` would make an absent weak symbol look present.
    flags.append("-Zrelax-elf-relocations=yes")
    return released.environment(flags) | {
        "RUSTC_BOOTSTRAP": "1",
        "CARGO_TARGET_DIR": str(work_dir("runtime")),
    }


def mimalloc_source() -> Path:
    """Cargo fetches the package that the lock file pins, and verifies its hash."""
    command = ("metadata", "--format-version=1", "--locked")
    metadata = json.loads(output(released.cargo(), *command, cwd=SOURCE, env=environment()))
    package = next(it for it in metadata["packages"] if it["name"] == "libmimalloc-sys")
    return Path(package["manifest_path"]).with_name("mimalloc")


def compile_heap(bitcode: Path, name: str, out: Path, *flags: Word) -> None:
    env = clean_environment() | {"STOCKADE_CONFINE_C": f"{name}-heap"}
    run(system.llvm_tool("clang"), *C_FLAGS, *flags, "-c", bitcode, "-o", out, env=env)


def copy_heap(heap: Path, name: str, prefix: str, out: Path, *flags: str) -> Path:
    """Copy the heap called `name`, and start its symbols with `prefix`."""
    symbols = (*HEAP_EXPORTS, *HEAP_IMPORTS[name])
    renames = [f"--redefine-sym={symbol}={prefix}_{symbol}" for symbol in symbols]
    run(system.llvm_tool("llvm-objcopy"), *renames, *flags, heap / f"{name}_heap.o", out)
    return out


@cache
def mimalloc() -> Product:
    def make(out: Path) -> None:
        source, bitcode = mimalloc_source(), out / "mimalloc.bc"
        defines = [f"-D{name}={value}" for name, value in HEAP_OPTIONS.items()]
        unoptimised = ("-emit-llvm", "-Xclang", "-disable-llvm-passes", f"-I{source}/include")
        # Away from its neighbours, the file that includes all others finds ours first.
        files.copy(source / "src/static.c", out / "static.c")
        run(
            system.llvm_tool("clang"),
            *(*C_FLAGS, *defines, *unoptimised),
            *(f"-I{HEAP_ADDITIONS}", f"-I{source}/src", f"-ffile-prefix-map={source}=mimalloc"),
            *("-c", str(out / "static.c"), "-o", str(bitcode)),
        )
        (out / "static.c").unlink()
        keep = f"-internalize-public-api-list={','.join(HEAP_EXPORTS)}"
        run(system.llvm_tool("opt"), "-passes=internalize,globaldce", keep, bitcode, "-o", bitcode)
        compile_heap(bitcode, "safe", out / "safe_heap.o")
        files.copy(source / "LICENSE", out / "LICENSE")

    inputs = [Path(__file__), workspace.LOCK, settings()["llvm"]["version"]]
    inputs += files.sources(HEAP_ADDITIONS)
    return Product("mimalloc", "Build the safe heap", 15, inputs, make, [released.stock()])


@cache
def checked_heap(name: str) -> Product:
    """Its free lists lie where a bug can rewrite them, so its own writes are checked."""

    def make(out: Path) -> None:
        plugin = f"-fpass-plugin={passes.product().path}/lib/stockade/passes.so"
        # Checks nearly double the code, which every program has in memory.
        bitcode, sizes = out / "mimalloc.bc", ("optsize", "minsize")
        small = ["-passes=forceattrs", *(f"-force-attribute={size}" for size in sizes)]
        fast = [f"-force-remove-attribute={hot}:{it}" for hot in HEAP_HOT_PATHS for it in sizes]
        opt = system.llvm_tool("opt")
        run(opt, *small, mimalloc().path / "mimalloc.bc", "-o", bitcode)
        run(opt, "-passes=forceattrs", *fast, bitcode, "-o", bitcode)
        compile_heap(bitcode, name, out / f"{name}_heap.o", plugin)

    needs = [mimalloc(), passes.product()]
    return Product(f"{name}-heap", f"Build the {name} heap", 15, [], make, needs)


def shared_facts() -> dict[str, Any]:
    return dict(json.loads((abi.product().path / "abi.json").read_text()))


def symbol(key: str) -> str:
    return str(shared_facts()["symbol"][key])


def arena_prefix(number: int) -> str:
    return f"{symbol('arena_prefix')}{number}"


def arena_heap(number: int, folder: Path) -> Path:
    """The copy of the unsafe heap whose checks take this arena for the whole region."""
    narrowed = {
        symbol("region_base"): f"{arena_prefix(number)}_base",
        symbol("region_size"): symbol("slot_size"),
        symbol("check_slow"): symbol("check_heap"),
    }
    flags = [
        *(f"--redefine-sym={old}={new}" for old, new in narrowed.items()),
        *(f"--rename-section={name}={CODE_SECTION}" for name in (".text", ".text.unlikely.")),
        # It writes its thread-locals only by name, and the list is searched for many a write.
        f"--remove-section={shared_facts()['section']['unsafe_tls']}",
        f"--add-symbol={symbol('uses_arena_prefix')}{number}=.rodata:0,global,hidden",
    ]
    heap, out = checked_heap("unsafe").path, folder / f"arena{number}.o"
    return copy_heap(heap, "unsafe", arena_prefix(number), out, *flags)


def combine(objects: list[Path], interposed: list[str], out: Path, *flags: str) -> None:
    """Link into one object, in which only the hooks and `__stockade_` names stay global."""
    linker, objcopy = system.llvm_tool("ld.lld"), system.llvm_tool("llvm-objcopy")
    script = ("--script", SOURCE / "sections.ld", "--force-group-allocation")
    run(linker, "-r", *script, *flags, "--undefined=malloc", *objects, "-o", out)
    own = f"{symbol('prefix')}*"
    keep = [f"--keep-global-symbol={name}" for name in (own, *interposed)]
    hide = f"--set-symbol-visibility={own}=hidden"
    # The combined constants inherit the flags of strings, which would invite merging.
    plain = "--set-section-flags=.rodata=alloc,load,readonly,data"
    # Only the first arena's heap is in every program.
    optional = f"--weaken-symbol={symbol('arena_prefix')}[1-9]*_mi_*"
    run(objcopy, "--wildcard", *keep, hide, plain, optional, "--strip-debug", out)
    # gdb ends a backtrace that moves to a lower stack, except in a function with this name.
    gates = ("forward_gate_with_keys", "forward_gate_without_keys")
    run(objcopy, *(f"--redefine-sym={gate}=__morestack" for gate in gates), out)


def build(out: Path, *, has_domains: bool) -> None:
    features = [] if has_domains else ["--no-default-features"]
    command = ("build", "--profile=runtime", "--locked", *features)
    run(released.cargo(), *command, cwd=SOURCE, env=environment())
    heaps = files.fresh(work_dir("runtime") / "heaps")
    objects = [
        work_dir("runtime") / "runtime/libstockade_runtime.a",
        copy_heap(mimalloc().path, "safe", "safe", heaps / "safe_heap.o"),
        copy_heap(checked_heap("held").path, "held", "held", heaps / "held_heap.o"),
    ]
    bases = [
        f"--defsym={arena_prefix(number)}_base={symbol('slot_bases')}+{WORD * number}"
        for number in shared_facts()["heap_arenas"]
    ]
    alias = [] if has_domains else [f"--defsym={symbol('safe_malloc')}=safe_mi_malloc"]
    combine(objects, table.read().hooks, out, *bases, *alias)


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


@cache
def product() -> Product:
    def make(out: Path) -> None:
        members = files.fresh(work_dir("runtime") / "members")
        plain, with_domains = members / "plain.o", members / "with_domains.o"
        build(plain, has_domains=False)
        build(with_domains, has_domains=True)
        heaps = [arena_heap(number, members) for number in shared_facts()["heap_arenas"]]
        archive = files.fresh(out / "lib/rustlib" / target() / "lib") / ARCHIVE
        run(system.llvm_tool("llvm-ar"), "rcsD", archive, plain, with_domains, *heaps)
        # Without these, a linker exports a hook only if a library on its command line names it.
        exports = [f"-Wl,--export-dynamic-symbol={name}" for name in table.read().hooks]
        files.write(out / "lib/stockade/link-args", "\n".join([f"-l:{ARCHIVE}", *exports, ""]))
        write_placeholders([plain, with_domains], out / "lib/stockade/runtime.o")
        files.copy(mimalloc().path / "LICENSE", out / "share/doc/mimalloc/LICENSE")

    inputs: list[str | Path] = [Path(__file__), *workspace.inputs(SOURCE), *table.read().hooks]
    needs = [released.stock(), abi.product(), mimalloc(), *map(checked_heap, CHECKED_HEAPS)]
    return Product("runtime", "Build the runtime", 40, inputs, make, needs)
