"""The tarball and `./x.py install`."""

import re
import shutil
from pathlib import Path

import pytest
from support import Workspace, assert_isolated, run, succeeds

from xpy.config import ROOT

BASE_SYSTEM = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so")

pytestmark = pytest.mark.skipif(not shutil.which("rustup"), reason="rustup is not installed")


def test_tarball_works_anywhere(workspace: Workspace, tmp_path: Path) -> None:
    archive = succeeds(run(ROOT / "x.py", "dist")).stdout.strip()
    (unpacked := tmp_path / "some place").mkdir()
    succeeds(run("tar", "--extract", "--file", archive, "--directory", unpacked))
    [toolchain] = unpacked.iterdir()

    loaded = re.findall(r"=> (/.*) \(0x", succeeds(run("ldd", toolchain / "bin/rustc")).stdout)
    outside = [path for path in map(Path, loaded) if not path.is_relative_to(toolchain)]
    assert all(BASE_SYSTEM.match(path.name) for path in outside), outside
    assert not [path for path in toolchain.rglob("*") if path.is_symlink()]
    documents = toolchain / "share/doc/stockade"
    for named in re.findall(r"`((?:third-party|licenses)/\S+)`", (ROOT / "NOTICES.md").read_text()):
        assert (documents / named).exists()

    home = str(tmp_path / "rustup")
    succeeds(run("rustup", "toolchain", "link", "stockade", toolchain, RUSTUP_HOME=home))
    (workspace.root / "rust-toolchain.toml").write_text('[toolchain]\nchannel = "stockade"\n')
    succeeds(run("cargo", "build", "--release", cwd=workspace.root, RUSTUP_HOME=home))
    assert_isolated(workspace.root / "target/release/app")


def test_install_links_and_can_be_repeated(workspace: Workspace, tmp_path: Path) -> None:
    home = str(tmp_path / "rustup")
    for _ in range(2):
        succeeds(run(ROOT / "x.py", "install", "--prefix", tmp_path / "prefix", RUSTUP_HOME=home))
    assert [path.name for path in (tmp_path / "prefix/lib").iterdir()] == ["stockade"]
    succeeds(run("cargo", "+stockade", "build", "--release", cwd=workspace.root, RUSTUP_HOME=home))
    assert_isolated(workspace.root / "target/release/app")


def test_install_replaces_nothing_but_a_toolchain(tmp_path: Path) -> None:
    (other := tmp_path / "lib/stockade/notes").mkdir(parents=True)
    result = run(ROOT / "x.py", "install", "--prefix", tmp_path, RUSTUP_HOME=str(tmp_path / "home"))
    assert result.returncode == 1
    assert "choose another --prefix" in result.stderr
    assert other.exists()
