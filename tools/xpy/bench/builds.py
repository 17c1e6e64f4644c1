"""Builds each program in each variant, and keeps the executables."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import files, released, system, toolchain
from ..config import BUILD, TOOLCHAIN
from ..shell import Word, clean_environment, output, run, say
from ..store import obtain
from . import allocator
from .suites import SOURCE, Program

#: The released compiler, with the same LTO, codegen units, allocator and C++ compiler as ours.
BASELINE = "baseline"
#: `cargo build --release` with the released compiler.
PLAIN = "plain"
#: The isolated variants are named after their `confinement`.
CHECK = "check"
BRANCH_FREE = ("mask", "segue")
FORMS = (CHECK, *BRANCH_FREE)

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
    tools = {PLAIN: released.stock().key, BASELINE: allocator.product().key}.get(variant)
    tools = tools or (TOOLCHAIN / toolchain.BUILD_ID).read_text()
    return files.digest([tools, CXXFLAGS, *(SOURCE / name for name in MANIFESTS), *own], SOURCE)


def _compile(program: Program, variant: str) -> Path:
    profile = "release" if variant == PLAIN else "compared"
    flags: list[Word] = ["--locked", "--quiet", "--profile", profile]
    flags += ["--package", f"{program.suite}-suite", "--bin", program.name]
    if variant in FORMS:
        files.write(WORKSPACE / "stockade.toml", f'confinement = "{variant}"\n')
        cargo, env = TOOLCHAIN / "bin/cargo", isolating_environment()
    else:
        cargo = released.cargo()
        env = released.environment() | {"CARGO_TARGET_DIR": str(FOLDER / "target" / variant)}
    env["CXXFLAGS"] = CXXFLAGS
    if variant == BASELINE:
        env["CXX"] = str(system.llvm_tool("clang++"))
        flags += ["--", f"-Clink-arg={allocator.product().path / allocator.OBJECT}"]
    run(cargo, "rustc", *flags, cwd=WORKSPACE, env=env)
    return Path(env["CARGO_TARGET_DIR"], profile, program.name)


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
                _build(program, variant)

    obtain(released.stock(), allocator.product())
    _stage()
    # Linking with LTO uses one core.
    with ThreadPoolExecutor(jobs()) as pool:
        list(pool.map(build_in_turn, [FORMS, [BASELINE], [PLAIN]]))
