"""Builds each program in each variant, and keeps the executables."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import files, released, system, toolchain
from ..config import BUILD, TOOLCHAIN, target
from ..shell import Word, clean_environment, output, run, say
from ..store import obtain
from . import allocator, wasm
from .suites import SOURCE, Program

#: The released compiler, with the same LTO, codegen units, allocator and C compiler as ours.
BASELINE = "baseline"
#: `cargo build --release` with the released compiler.
PLAIN = "plain"
#: The isolated variants are named after their `confinement`.
CHECK = "check"
BRANCH_FREE = ("mask", "segue")
FORMS = (CHECK, *BRANCH_FREE)
#: What a user might pick instead: the baseline with AddressSanitizer, or with its C in a sandbox.
ASAN, WASM = PEERS = ("asan", "wasm")

FOLDER = BUILD / "bench"
#: A copy, since the policy file must lie beside the manifest.
WORKSPACE = FOLDER / "source"
MANIFESTS = ("Cargo.toml", "Cargo.lock")
#: Snappy's assertions compare the addresses of its two buffers in the inner loop. With them,
#: uncompressing takes half as long again whenever the allocator puts the input above the output.
CXXFLAGS = "-DNDEBUG"
#: What the passes write beside an executable for the verifier, and for counting.
REPORTS = ("stockade.bc", "stockade.final.bc", "stockade.census")


def executable(program: Program, variant: str) -> Path:
    return FOLDER / "bin" / variant / program.name


def applies(variant: str, program: Program) -> bool:
    return {ASAN: program.sanitized, WASM: bool(program.sandboxed)}.get(variant, True)


def c_compilers() -> dict[str, str]:
    return {"CC": str(system.llvm_tool("clang")), "CXX": str(system.llvm_tool("clang++"))}


def code_size(path: Path) -> int:
    """The bytes of code and constants."""
    return int(output(system.llvm_tool("llvm-size"), path).splitlines()[1].split()[0])


def isolating_environment() -> dict[str, str]:
    return toolchain.environment(clean_environment()) | {
        "CARGO_TARGET_DIR": str(FOLDER / "target/isolated"),
        "STOCKADE_REPORT": "1",
    }


def _stage() -> None:
    members = [path.parent for path in SOURCE.glob("*/Cargo.toml")]
    for member in members:
        if not (member / "Cargo.lock").exists():
            files.mirror(member, WORKSPACE / member.name)
    for name in MANIFESTS:
        files.copy(SOURCE / name, WORKSPACE / name)


def _key(program: Program, variant: str) -> str:
    """Cargo cannot tell whether a build is fresh, since the forms share its folder."""
    code = [*files.sources(SOURCE / "harness"), *files.sources(SOURCE / program.suite)]
    own = [path for path in code if path.parent.name != "bin" or path.stem == program.name]
    if variant in FORMS:
        tools: list[str | Path] = [(TOOLCHAIN / toolchain.BUILD_ID).read_text()]
    else:
        tools = [released.stock().key if variant in (PLAIN, ASAN) else allocator.product().key]
        tools += files.sources(wasm.GLUE) if variant == WASM else []
    return files.digest([*tools, CXXFLAGS, *(SOURCE / name for name in MANIFESTS), *own], SOURCE)


def _environment(variant: str) -> dict[str, str]:
    if variant in FORMS:
        return isolating_environment() | {"CXXFLAGS": CXXFLAGS}
    sanitizes = variant == ASAN
    env = released.environment(["-Zsanitizer=address"] if sanitizes else [])
    env |= {} if variant == PLAIN else c_compilers()
    env["CARGO_TARGET_DIR"] = str(FOLDER / "target" / (BASELINE if variant == WASM else variant))
    env["CXXFLAGS"] = CXXFLAGS
    if sanitizes:
        env["CFLAGS"], env["CXXFLAGS"] = "-fsanitize=address", f"{CXXFLAGS} -fsanitize=address"
        # Naming the target spares the build scripts.
        env |= {"RUSTC_BOOTSTRAP": "1", "CARGO_BUILD_TARGET": target()}
    return env


def _link_arguments(program: Program, variant: str) -> list[str]:
    if variant not in (BASELINE, WASM) or program.glibc:
        return []
    folder = FOLDER / "wasm" / program.name
    sandbox = wasm.link_arguments(program, WORKSPACE, folder) if variant == WASM else []
    return [str(allocator.product().path / allocator.OBJECT), *sandbox]


def _compile(program: Program, variant: str) -> Path:
    profile = "release" if variant == PLAIN else "compared"
    flags: list[Word] = ["--locked", "--quiet", "--profile", profile]
    flags += ["--package", f"{program.suite}-suite", "--bin", program.name, "--"]
    flags += [f"-Clink-arg={argument}" for argument in _link_arguments(program, variant)]
    if variant in FORMS:
        files.write(WORKSPACE / "stockade.toml", f'confinement = "{variant}"\n')
    cargo = TOOLCHAIN / "bin/cargo" if variant in FORMS else released.cargo()
    env = _environment(variant)
    run(cargo, "rustc", *flags, cwd=WORKSPACE, env=env)
    return Path(env["CARGO_TARGET_DIR"], env.get("CARGO_BUILD_TARGET", ""), profile, program.name)


def _build(program: Program, variant: str) -> None:
    kept, key = executable(program, variant), _key(program, variant)
    stamp = kept.with_suffix(".key")
    if stamp.exists() and stamp.read_text() == key:
        return
    say(f"Building {program.name} ({variant})")
    built = _compile(program, variant)
    files.copy(built, kept)
    if variant in FORMS:
        original = next(it for it in built.with_name("deps").iterdir() if it.samefile(built))
        for report in REPORTS:
            files.copy(Path(f"{original}.{report}"), Path(f"{kept}.{report}"))
    files.write(stamp, key)


def jobs() -> int:
    return int(os.environ.get("CARGO_BUILD_JOBS") or len(os.sched_getaffinity(0)))


def build(programs: Sequence[Program], variants: Sequence[str]) -> None:
    def build_in_turn(sharing_a_folder: Sequence[str]) -> None:
        for variant in filter(variants.__contains__, sharing_a_folder):
            for program in programs:
                if applies(variant, program):
                    _build(program, variant)

    obtain(released.stock(), allocator.product())
    _stage()
    # Linking with LTO uses one core.
    with ThreadPoolExecutor(jobs()) as pool:
        list(pool.map(build_in_turn, [FORMS, [BASELINE, WASM], [ASAN], [PLAIN]]))
