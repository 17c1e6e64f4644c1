"""The licence texts for everything that a toolchain bundles. NOTICES.md is their index."""

import json
import re
import shutil
from pathlib import Path

from . import files, llvm, released
from .config import ROOT, target
from .downloads import unpacked
from .shell import capture, output
from .store import obtain

LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|copyright|notice")


def collect(folder: Path) -> None:
    obtain(released.stock(), unpacked("sysroot"), unpacked("libgcc"))
    for name in ("LICENSE", "NOTICES.md", "licenses"):
        files.copy_tree(ROOT / name, folder / name)
    for name in ("svf-patches", "config.toml"):
        files.copy_tree(ROOT / name, folder / "source" / name)
    others = folder / "third-party"
    files.link_tree(released.stock().path / "share/doc", others / "rust")
    files.link_tree(unpacked("sysroot").path / "info/licenses", others / "glibc")
    files.link_tree(unpacked("libgcc").path / "share/licenses/gcc-libs", others / "gcc")
    files.link_tree(
        released.stock().path / "share/doc/rust/licenses/GPL-3.0-or-later.txt",
        others / "gcc/GPL-3.0.txt",
    )
    _system_libraries(others / "system")
    for part in ("compiler", "runtime", "tools"):
        for lock in (ROOT / part).glob("*/Cargo.lock"):
            _crates(lock.parent, others / "crates")


def _system_libraries(folder: Path) -> None:
    if not shutil.which("dpkg-query"):
        names = "".join(f"{library}\n" for library in llvm.bundled())
        files.write(folder / "README", f"See the building system's packages for:\n{names}")
        return
    for library in llvm.bundled():
        owners = capture("dpkg-query", "--search", f"*/{library.resolve().name}").stdout
        for package in re.findall(r"(?m)^[^:\s]+", owners):
            files.link_tree(Path("/usr/share/doc", package, "copyright"), folder / package)


def _crates(package: Path, folder: Path) -> None:
    metadata = output(
        *(released.cargo(), "metadata", "--locked", "--format-version=1"),
        f"--filter-platform={target()}",
        cwd=package,
        env=released.environment(),
    )
    for crate in json.loads(metadata)["packages"]:
        if not crate["source"]:
            continue
        source = Path(crate["manifest_path"]).parent
        for path in files.walk(source):
            if LICENCE_FILE.match(path.name):
                files.link(path, folder / source.name / path.relative_to(source))
