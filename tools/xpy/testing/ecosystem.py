"""The list of crates in tests/ecosystem."""

import tomllib

from ..config import ROOT

FOLDER = "tests/ecosystem"


def crates() -> dict[str, list[str]]:
    """Each crate's name in config.toml, and the features to turn on."""
    return tomllib.loads((ROOT / FOLDER / "crates.toml").read_text())
