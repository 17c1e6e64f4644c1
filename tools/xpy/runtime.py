"""`runtime.o`: runtime/core and two copies of mimalloc, as one relocatable object."""

import json
from functools import cache
from pathlib import Path

from . import files, passes, released, system, workspace
from .config import ROOT, settings
from .libc import table
from .shell import Word, clean_environment, output, run
from .store import Product, work_dir

SOURCE = ROOT / "runtime/core"

#: What runtime/core/src/memory/heap.rs calls. The rest of mimalloc is left out.
HEAP_EXPORTS = (
    *("mi_malloc", "mi_calloc", "mi_malloc_aligned", "mi_zalloc_aligned", "mi_realloc"),
    *("mi_free", "mi_usable_size", "mi_option_set", "_mi_auto_process_init"),
)
#: The functions of the unsafe heap that are compiled for speed rather than size.
HEAP_HOT_PATHS = (
    *("mi_malloc", "mi_calloc", "mi_malloc_aligned", "mi_zalloc_aligned", "mi_realloc", "mi_free"),
    *("_mi_malloc_generic", "mi_page_extend_free", "mi_page_free_list_extend"),
)
#: What runtime/core/src/memory/heap_system.rs replaces, for each heap.
SYSTEM_CALLS = ("mmap", "munmap", "mprotect", "madvise", "syscall", "prctl")
HEAP_IMPORTS = {
    "safe": (*SYSTEM_CALLS, "pthread_key_create", "pthread_atfork"),
    "unsafe": SYSTEM_CALLS,
}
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
    # With two heaps, huge pages would add megabytes to every small program.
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
    """Compile one copy of mimalloc, whose symbols start with `name`."""
    env = clean_environment() | {"STOCKADE_CONFINE_C": "runtime", "STOCKADE_STRIP_LINES": "1"}
    run(system.llvm_tool("clang"), *C_FLAGS, *flags, "-c", bitcode, "-o", out, env=env)
    symbols = (*HEAP_EXPORTS, *HEAP_IMPORTS[name])
    renames = [f"--redefine-sym={symbol}={name}_{symbol}" for symbol in symbols]
    run(system.llvm_tool("llvm-objcopy"), *renames, out)


@cache
def mimalloc() -> Product:
    def make(out: Path) -> None:
        source, bitcode = mimalloc_source(), out / "mimalloc.bc"
        defines = [f"-D{name}={value}" for name, value in HEAP_OPTIONS.items()]
        unoptimised = ("-emit-llvm", "-Xclang", "-disable-llvm-passes", f"-I{source}/include")
        run(
            system.llvm_tool("clang"),
            *(*C_FLAGS, *defines, *unoptimised),
            *(f"-ffile-prefix-map={source}=mimalloc", "-gline-tables-only"),
            *("-c", f"{source}/src/static.c", "-o", str(bitcode)),
        )
        keep = f"-internalize-public-api-list={','.join(HEAP_EXPORTS)}"
        run(system.llvm_tool("opt"), "-passes=internalize,globaldce", keep, bitcode, "-o", bitcode)
        compile_heap(bitcode, "safe", out / "safe_heap.o")
        files.copy(source / "LICENSE", out / "LICENSE")

    inputs = [Path(__file__), workspace.LOCK, settings()["llvm"]["version"]]
    return Product("mimalloc", "Build the safe heap", 15, inputs, make, [released.stock()])


@cache
def unsafe_heap() -> Product:
    """Its free lists lie where a bug can rewrite them, so its own writes are checked."""

    def make(out: Path) -> None:
        plugin = f"-fpass-plugin={passes.product().path}/lib/stockade/passes.so"
        # Checks nearly double the code, which every program has in memory.
        bitcode, small = out / "mimalloc.bc", ["-passes=forceattrs", "-force-attribute=optsize"]
        fast = [f"-force-remove-attribute={name}:optsize" for name in HEAP_HOT_PATHS]
        opt = system.llvm_tool("opt")
        run(opt, *small, mimalloc().path / "mimalloc.bc", "-o", bitcode)
        run(opt, "-passes=forceattrs", *fast, bitcode, "-o", bitcode)
        compile_heap(bitcode, "unsafe", out / "unsafe_heap.o", plugin)

    needs = [mimalloc(), passes.product()]
    return Product("unsafe-heap", "Build the unsafe heap", 15, [], make, needs)


def combine(objects: list[Path], interposed: list[str], out: Path) -> None:
    """Link into one object, in which only the hooks and `__stockade_` names stay global."""
    linker, objcopy = system.llvm_tool("ld.lld"), system.llvm_tool("llvm-objcopy")
    script = ("--script", SOURCE / "sections.ld", "--force-group-allocation")
    alias = "--defsym=__stockade_direct_safe_malloc=safe_mi_malloc"
    run(linker, "-r", *script, alias, "--undefined=malloc", *objects, "-o", out)
    keep = [f"--keep-global-symbol={name}" for name in ("__stockade_*", *interposed)]
    hide = "--set-symbol-visibility=__stockade_*=hidden"
    # The combined constants inherit the flags of strings, which would invite merging.
    plain = "--set-section-flags=.rodata=alloc,load,readonly,data"
    run(objcopy, "--wildcard", *keep, hide, plain, "--strip-debug", out)
    # gdb ends a backtrace that moves to a lower stack, except in a function with this name.
    gates = ("forward_gate_with_keys", "forward_gate_without_keys")
    run(objcopy, *(f"--redefine-sym={gate}=__morestack" for gate in gates), out)


@cache
def product() -> Product:
    def make(out: Path) -> None:
        built = workspace.build(SOURCE, env=environment(), profile="runtime")
        objects = [
            built / "libstockade_runtime.a",
            mimalloc().path / "safe_heap.o",
            unsafe_heap().path / "unsafe_heap.o",
        ]
        interposed = table.read().hooks
        # Without these, a linker exports a hook only if a library on its command line names it.
        exports = "".join(f"-Wl,--export-dynamic-symbol={name}\n" for name in interposed)
        files.write(out / "lib/stockade/link-args", exports)
        combine(objects, interposed, out / "lib/stockade/runtime.o")
        files.copy(mimalloc().path / "LICENSE", out / "share/doc/mimalloc/LICENSE")

    inputs = [Path(__file__), *workspace.inputs(SOURCE), *table.read().hooks]
    needs = [released.stock(), mimalloc(), unsafe_heap()]
    return Product("runtime", "Build the runtime", 20, inputs, make, needs)
