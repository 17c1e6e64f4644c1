"""The licence texts for everything that a toolchain bundles. NOTICES.md is their index."""

import json
import re
from pathlib import Path

from . import files, released
from .config import ROOT, target
from .downloads import unpacked
from .shell import output
from .store import obtain

LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|copyright|notice")


def collect(folder: Path) -> None:
    obtain(released.stock(), unpacked("sysroot"), unpacked("libgcc"))
    for name in ("LICENSE", "NOTICES.md", "licenses"):
        files.copy_tree(ROOT / name, folder / name)
    for name in ("svf-patches", "abi", "config.toml"):
        files.copy_tree(ROOT / name, folder / "source" / name)
    others = folder / "third-party"
    files.link_tree(released.stock().path / "share/doc", others / "rust")
    files.link_tree(unpacked("sysroot").path / "info/licenses", others / "glibc")
    files.link_tree(unpacked("libgcc").path / "share/licenses/gcc-libs", others / "gcc")
    files.link_tree(
        released.stock().path / "share/doc/rust/licenses/GPL-3.0-or-later.txt",
        others / "gcc/GPL-3.0.txt",
    )
    _crates(others / "crates")


def _crates(folder: Path) -> None:
    metadata = output(
        *(released.cargo(), "metadata", "--locked", "--format-version=1"),
        f"--filter-platform={target()}",
        cwd=ROOT,
        env=released.environment(),
    )
    for crate in json.loads(metadata)["packages"]:
        if not crate["source"]:
            continue
        source = Path(crate["manifest_path"]).parent
        for path in files.walk(source):
            if LICENCE_FILE.match(path.name):
                files.link(path, folder / source.name / path.relative_to(source))
