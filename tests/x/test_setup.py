"""Pins, prerequisites and the messages for mistakes."""

import sys
from pathlib import Path

import pytest

from xpy import downloads, files, rustc, store, system
from xpy.config import ROOT, Failure, pin
from xpy.shell import capture


@pytest.fixture(autouse=True)
def private_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("STOCKADE_CACHE", str(tmp_path / "cache"))


def test_download_with_another_hash_is_refused(tmp_path: Path) -> None:
    files.write(tmp_path / "cache/downloads" / pin("svf").sha256 / "svf.whl", "damaged")
    with pytest.raises(Failure, match="delete it and try again"):
        store.obtain(downloads.unpacked("svf"))


def test_missing_packages_are_named_without_apt(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Failure, match=r"equivalents of Debian's .*cmake"):
        system.require("build")


def test_workspace_is_cut_to_the_compiler() -> None:
    manifest = '[workspace]\nmembers = [\n  "a",\n  "b",\n]\nexclude = ["c"]\n'
    cut = '[workspace]\nmembers = ["compiler/rustc"]\nexclude = ["c"]\n'
    assert rustc.only_compiler(manifest) == cut


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["run", "no/such/crate"], "give the folder of a crate"),
        (["test", "no-such-suite"], "choose from lint"),
        (["build", "--rustc-source", "no-such.tar.xz"], "takes upstream's source tarball"),
    ],
)
def test_mistake_gets_one_line(arguments: list[str], remedy: str) -> None:
    result = capture(sys.executable, ROOT / "x.py", *arguments)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert remedy in line
