"""The fork: rustc's source with compiler/patches applied, built as a library."""

import json
import lzma
import re
from functools import cache
from pathlib import Path

from . import files, released, rustc_source, system
from .config import ROOT, settings, target
from .shell import Word, output, run
from .store import Product, work_dir

LOCK = ROOT / "compiler/rustc.lock"
#: How often each branch of rustc's busiest functions is taken. `./x.py profile` writes it.
PROFILE = ROOT / "compiler/rustc.profile.xz"


@cache
def product(counts_branches: bool = False) -> Product:
    """The compiler's crates: metadata, procedural macros and `librustc_driver.so`."""
    source = rustc_source.product()
    patches = sorted((ROOT / "compiler/patches").glob("*.patch"))
    options: list[str | Path] = [json.dumps(settings()["rustc"], sort_keys=True)]
    options += [settings()["llvm"]["version"], "counting" if counts_branches else PROFILE]
    needs = [source, released.stock()]

    def make(out: Path) -> None:
        # The patches are no part of the tree's name, so that cargo rebuilds only what they touch.
        work = work_dir("rustc-" + files.digest([*options, *(need.key for need in needs)], ROOT))
        staged = files.fresh(work / "staged")
        _stage(source.path, staged, patches)
        is_vendored = (staged / "vendor").exists()
        if not is_vendored:
            files.copy(LOCK, staged / "Cargo.lock")
        files.mirror(staged, work / "source")
        files.remove(staged)
        counting = [f"-Cprofile-generate={work / 'counts'}", "-Clto=off"]
        flags = counting if counts_branches else _guided_flags(work)
        # Upstream's lock also covers the members that were cut; its vendor folder pins the rest.
        for built in _compile(work, "--offline" if is_vendored else "--locked", flags):
            if built.suffix in (".rmeta", ".so"):
                files.copy(built, out / built.name)

    summary = f"Build rustc {settings()['rustc']['version']} with our patches"
    inputs = [*options, json.dumps(settings()["rustc-link"]), LOCK, *patches]
    return Product("rustc", summary, 20 * 60, inputs, make, needs)


def _guided_flags(work: Path) -> list[str]:
    """Optimise by the profile and across crates, as the release is."""
    text, indexed = work / "rustc.proftext", work / "rustc.profdata"
    # Writing it again would make cargo rebuild every crate.
    if not indexed.exists():
        text.write_bytes(lzma.decompress(PROFILE.read_bytes()))
        with files.replacing(indexed) as merged:
            run(released.profile_tool(), "merge", text, "-o", merged)
    return [f"-Cprofile-use={indexed}", "-Clinker-plugin-lto"]


def _link_flags(work: Path) -> str:
    limit = settings()["rustc-link"]["import-limit"]
    flags = (f"-mllvm,-import-instr-limit={limit}", f"--thinlto-cache-dir={work / 'linked'}")
    return json.dumps([f"-Clink-arg=-Wl,{flag}" for flag in flags])


def _stage(source: Path, staged: Path, patches: list[Path]) -> None:
    run("cp", "--archive", "--reflink=auto", "--no-target-directory", source, staged)
    manifest = staged / "Cargo.toml"
    manifest.write_text(only_compiler(manifest.read_text()))
    for patch in patches:
        output("patch", "-p1", "--batch", "--no-backup-if-mismatch", "--input", patch, cwd=staged)


def only_compiler(manifest: str) -> str:
    """Cut the workspace to the compiler, since the tools' sources are not all there."""
    members = r"(?ms)^members = \[.*?\]"
    return re.sub(members, 'members = ["compiler/rustc"]', manifest, count=1)


def _compile(work: Path, locking: str, flags: list[str]) -> list[Path]:
    """Return what this build made; the tree may also hold crates of earlier ones."""
    rustc = settings()["rustc"]
    version, commit, date = rustc["version"], rustc["commit"], rustc["date"]
    # Unlike flags in cargo's configuration, these leave the names in the profile as they are.
    env = released.environment([*rustc["rustflags"], *rustc["library-rustflags"], *flags])
    # What rustc's own bootstrap sets for a stable release.
    env |= {
        "CARGO_PROFILE_RELEASE_OPT_LEVEL": str(rustc["opt-level"]),
        "CFG_COMPILER_HOST_TRIPLE": target(),
        "CFG_DEFAULT_CODEGEN_BACKEND": "llvm",
        "CFG_DEFAULT_LINKER_SELF_CONTAINED_LLD_CC": "1",
        "CFG_DISABLE_UNSTABLE_FEATURES": "1",
        "CFG_LIBDIR_RELATIVE": "lib",
        "CFG_RELEASE": version,
        "CFG_RELEASE_CHANNEL": "stable",
        "CFG_VERSION": f"{version} ({commit[:9]} {date})",
        "CFG_VER_DATE": date,
        "CFG_VER_HASH": commit,
        "CFG_VIRTUAL_RUST_SOURCE_BASE_DIR": f"/rustc/{commit}",
        "CXXFLAGS": rustc["cxxflags"],
        "LLVM_CONFIG": str(system.llvm_config()),
        "LLVM_LINK_SHARED": "1",
        "REAL_LIBRARY_PATH": "",
        "REAL_LIBRARY_PATH_VAR": "LD_LIBRARY_PATH",
        "RUSTC_BOOTSTRAP": "1",
        "RUSTC_INSTALL_BINDIR": "bin",
    }
    command: list[Word] = [released.cargo(), "build", "--release", locking, "-prustc-main"]
    command += ["--features", ",".join(rustc["features"]), "--target-dir", work / "target"]
    # Naming the target keeps those flags from build scripts and procedural macros.
    command += [f"--target={target()}", "-Zprofile-rustflags"]
    command += [
        f"--config=profile.release.build-override.rustflags={json.dumps(rustc['rustflags'])}"
    ]
    command += [f"--config=profile.release.package.rustc_driver.rustflags={_link_flags(work)}"]
    run(*command, cwd=work / "source", env=env)
    messages = output(*command, "--message-format=json", cwd=work / "source", env=env).splitlines()
    return [Path(name) for line in messages for name in json.loads(line).get("filenames", [])]
