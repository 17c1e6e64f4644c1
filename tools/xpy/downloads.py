"""Pinned files, fetched with each registry's own client, checked and unpacked."""

import importlib.util
import os
import shutil
import sys
import zipfile
from functools import cache
from pathlib import Path

from . import files, system
from .config import Failure, Pin, cache_dir, pin
from .shell import output, run
from .store import Product, work_dir

#: micromamba would refuse the C library that SVF runs on, for being newer than the machine's.
ANY_GLIBC = "2.99"


@cache
def unpacked(name: str) -> Product:
    """The contents of the entry `[downloads.NAME]` of config.toml."""
    wanted = pin(name)
    version = wanted.version.partition("=")[0]
    origin = f"{wanted.registry}, {wanted.megabytes} MB"
    return Product(
        name=name,
        summary=f"Download {wanted.package} {version} from {origin}",
        seconds=5 + wanted.megabytes // 4,
        inputs=[wanted.sha256],
        make=lambda out: _unpack(_archive(wanted), out),
    )


def verify(path: Path, sha256: str) -> None:
    if (found := files.sha256(path)) != sha256:
        raise Failure(f"{path} has SHA-256 {found}, not {sha256}; delete it and try again")


def _archive(wanted: Pin) -> Path:
    folder = cache_dir() / "downloads" / wanted.sha256
    if not folder.exists():
        fetch = {
            "cargo": _from_cargo,
            "conda-forge": _from_conda,
            "pypi": _from_pypi,
        }
        partial = files.fresh(folder.with_suffix(".partial"))
        fetch[wanted.registry](wanted, partial)
        verify(next(partial.iterdir()), wanted.sha256)
        partial.rename(folder)
    archive = next(folder.iterdir())
    verify(archive, wanted.sha256)
    return archive


def _micromamba() -> str:
    if program := shutil.which("micromamba"):
        return program
    raise Failure("micromamba is missing; install it (one file, from the mamba project) on PATH")


def _from_conda(wanted: Pin, folder: Path) -> None:
    root = work_dir("micromamba")
    packages = root / "pkgs"
    exact = f"{wanted.package}={wanted.version}"
    with files.locked(root / "lock"):
        run(
            *(_micromamba(), "create", "--yes", "--quiet", "--download-only", "--no-deps"),
            *("--root-prefix", root, "--prefix", root / "envs/unused"),
            *("--override-channels", "--channel", "conda-forge", exact),
            env=os.environ | {"CONDA_PKGS_DIRS": str(packages), "CONDA_OVERRIDE_GLIBC": ANY_GLIBC},
            remedy=f"micromamba could not download {exact}; check the network and try again",
        )
        archive = next(packages.rglob(f"{exact.replace('=', '-')}.conda"))
        files.remove(archive.with_suffix(""))
        archive.rename(folder / archive.name)


def pip() -> list[str]:
    if not importlib.util.find_spec("pip"):
        system.install(["python3-pip"])
    return [sys.executable, "-m", "pip"]


def _from_pypi(wanted: Pin, folder: Path) -> None:
    kind = [f"--no-binary={wanted.package}"]
    if wanted.wheel:
        abi, platform = wanted.wheel.split("-")
        kind = ["--only-binary=:all:", "--python-version", abi.removeprefix("cp")]
        kind += ["--abi", abi, "--platform", platform]
    exact = f"{wanted.package}=={wanted.version}"
    run(
        *(*pip(), "download", "--no-deps", *kind),
        *("--dest", folder, exact),
        remedy=f"pip could not download {exact}; check the network and try again",
    )


def _from_cargo(wanted: Pin, folder: Path) -> None:
    """Uses the cargo on PATH, which leaves what it downloads in its own cache."""
    output("cargo", "info", f"{wanted.package}@{wanted.version}", cwd=folder)
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    name = f"{wanted.package}-{wanted.version}.crate"
    files.copy(next(home.glob(f"registry/cache/*/{name}")), folder / name)


def _unpack(archive: Path, out: Path) -> None:
    if archive.suffix == ".conda":
        output(_micromamba(), "package", "extract", archive, out)
    elif archive.suffix in (".crate", ".gz"):
        run("tar", "-xf", archive, "--strip-components=1", "--directory", out)
    else:
        with zipfile.ZipFile(archive) as wheel:
            wheel.extractall(out)
