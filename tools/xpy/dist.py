"""Toolchains that outlive the checkout: the tarball, and an installed copy."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from . import files, notices, toolchain
from .config import BUILD, ROOT, TOOLCHAIN, Failure, settings, target
from .shell import run, say

SUBCOMMAND = "cargo-stockade"


def _fill(folder: Path, place_tree: Callable[[Path, Path], None]) -> None:
    """Lay out the toolchain with its documents."""
    toolchain.build()
    with files.locked(BUILD / "lock"):
        place_tree(TOOLCHAIN, folder)
    documents = folder / "share/doc/stockade"
    for name in ("README.md", "docs"):
        files.copy_tree(ROOT / name, documents / name)
    notices.collect(documents)


def tarball() -> Path:
    about = settings()["toolchain"]
    folder = files.fresh(BUILD / "staged") / f"{about['name']}-{about['version']}-{target()}"
    # tar fails if a file gains a link while it is read, so it gets copies. Those of cp still
    # share the files that the toolchain has under two names, such as LLVM.
    _fill(folder, lambda source, copy: run("cp", "--archive", source, copy))
    archive = files.fresh(BUILD / "dist") / f"{folder.name}.tar.gz"
    say("Compressing (about 1 min)")
    with files.replacing(archive) as partial:
        run(
            *("tar", "--create", "--gzip", "--file", partial, "--sort=name", "--mode=go-w"),
            *("--owner=0", "--group=0", "--numeric-owner", folder.name),
            cwd=folder.parent,
        )
    files.remove(folder.parent)
    return archive


def _link_subcommand(home: Path) -> None:
    """Make `cargo stockade` work whichever toolchain rustup would choose."""
    folders = [home.parents[1] / "bin"]
    # Cargo also looks in a folder of its own, whatever PATH says.
    cargos = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo") / "bin"
    if str(folders[0]) not in os.get_exec_path() and cargos.is_dir():
        folders.append(cargos)
    for folder in folders:
        with files.replacing(folder / SUBCOMMAND) as link:
            link.symlink_to(home / "bin" / SUBCOMMAND)
        say(f"Linked {folder / SUBCOMMAND}")


def install(prefix: Path) -> None:
    name = settings()["toolchain"]["name"]
    home = prefix.expanduser().resolve() / "lib" / name
    if home.exists() and not (home / toolchain.BUILD_ID).exists():
        raise Failure(f"{home} exists and is not a Stockade toolchain; choose another --prefix")
    new, old = home.with_name(f".{name}.new"), home.with_name(f".{name}.old")
    # Completed first, so that an interruption leaves an earlier installation whole.
    _fill(files.fresh(new), files.link_tree)
    files.remove(old)
    if home.exists():
        home.rename(old)
    new.rename(home)
    files.remove(old)
    _link_subcommand(home)
    if shutil.which("rustup"):
        run("rustup", "toolchain", "link", name, home)
        say(f"Installed in {home}. Use it with `cargo +{name} build`.")
    else:
        say(f"Installed in {home}. There is no rustup, so put {home / 'bin'} first on PATH.")
