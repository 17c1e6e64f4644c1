"""Gives a published crate the dependencies of dependencies.txt.

The lock files in the packages would each name other versions, so that nothing was built only once.
"""

import os
import re
import tomllib
from pathlib import Path

from own_tests import copy_published
from support import Workspace, succeeds

from xpy import files
from xpy.config import BUILD

PINS = Path(__file__).with_name("dependencies.txt")
#: How lock files name the default registry, wherever it is served from.
REGISTRY = "registry+https://github.com/rust-lang/crates.io-index"


def prepare(name: str, root: Path) -> Workspace:
    files.remove(root)
    crate = copy_published(name, root)
    _trim_manifest(root)
    with files.locked(BUILD / "tests/ecosystem/pins.lock"):
        _lock(crate.with_stock())
    return crate


def _trim_manifest(root: Path) -> None:
    """Drop the crate's profiles, and the dependencies of its benchmarks and examples."""
    manifest = root / "Cargo.toml"
    text = manifest.read_text()
    sources = [path for folder in ("src", "tests") for path in (root / folder).rglob("*.rs")]
    code = re.sub(r"(?m)^\s*//.*", "", "".join(path.read_text() for path in sources))
    features = str(tomllib.loads(text).get("features"))
    named = set(re.findall(r"\w+", code + features.replace("-", "_")))

    def is_needed(table: str) -> bool:
        dependency = re.match(r"\[(?:target\..*\.)?dev-dependencies\.(.*)\]", table)
        if dependency:
            return dependency[1].replace("-", "_") in named
        return not table.startswith("[profile.")

    # Publishing gives each dependency a table of its own.
    tables = re.split(r"(?m)^(?=\[)", text)
    manifest.write_text("".join(filter(is_needed, tables)) + "\n[workspace]\n")


def _lock(crate: Workspace) -> None:
    """Offer cargo every pin. It keeps those that it needs, even yanked ones, and drops the rest."""
    lock, pins = crate.root / "Cargo.lock", set(PINS.read_text().splitlines())
    entry = '[[package]]\nname = "{}"\nversion = "{}"\nchecksum = "{}"\nsource = "{}"\n'
    entries = (entry.format(*pin.split(), REGISTRY) for pin in sorted(pins))
    lock.write_text("version = 4\n" + "".join(entries))
    succeeds(
        crate.cargo("update", "--workspace", CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS="allow")
    )
    used = {
        "{name} {version} {checksum}".format(**package)
        for package in tomllib.loads(lock.read_text())["package"]
        if "source" in package
    }
    if os.environ.get("BLESS"):
        files.write(PINS, "".join(f"{pin}\n" for pin in sorted(pins | used)))
    else:
        assert used <= pins, f"--bless adds what is missing from {PINS.name}"
