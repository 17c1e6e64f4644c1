"""The tarball and `./x.py install`."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import Workspace, assert_isolated, run, stock, succeeds

from xpy.config import ROOT

BASE_SYSTEM = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so")

pytestmark = pytest.mark.skipif(not shutil.which("rustup"), reason="rustup is not installed")


@pytest.fixture(scope="module")
def archive() -> str:
    return succeeds(run(ROOT / "x.py", "dist")).stdout.strip()


def test_tarball_works_anywhere(archive: str, workspace: Workspace, tmp_path: Path) -> None:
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


IN_CHROOT = """
tar -xf /stockade.tar.gz -C /opt
ln -s /usr/local/bin/rustup /usr/local/bin/cargo
ln -s /usr/local/bin/rustup /usr/local/bin/rustc
rustup toolchain link stockade /opt/stockade-*
cd /crates
cargo +stockade build --release
cargo +stockade stockade verify --release
cargo +stockade stockade doctor
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a chroot")
def test_tarball_works_in_a_debian_with_only_a_c_linker(archive: str, tmp_path: Path) -> None:
    root = tmp_path / "root"
    minimal = ("--variant=essential", "--include=gcc,libc6-dev", "--skip=chroot/mount")
    succeeds(run("mmdebstrap", *minimal, "bookworm", root))
    shutil.copy(archive, root / "stockade.tar.gz")
    shutil.copy(shutil.which("rustup"), root / "usr/local/bin/rustup")
    workspace = Workspace.copy_to(root / "crates")
    bare = ("env", "-i", "HOME=/root", "PATH=/usr/local/bin:/usr/bin", "sh", "-ec", IN_CHROOT)
    succeeds(run("unshare", "--mount-proc", "--pid", "--fork", "--root", root, *bare))
    assert_isolated(workspace.root / "target/release/app")


def test_install_from_a_git_url_outlives_the_clone(workspace: Workspace, tmp_path: Path) -> None:
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    succeeds(run("git", "clone", ROOT.as_uri(), clone))
    env = {"RUSTUP_HOME": str(tmp_path / "rustup"), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    for _ in range(2):
        succeeds(run(clone / "x.py", "install", "--prefix", prefix, **env))
    shutil.rmtree(clone)
    assert [path.name for path in (prefix / "lib").iterdir()] == ["stockade"]
    succeeds(run("cargo", "+stockade", "build", "--release", cwd=workspace.root, **env))
    assert_isolated(workspace.root / "target/release/app")
    report = run(
        stock() / "bin/cargo", "stockade", "report", "--release", cwd=workspace.root, **env
    )
    assert "careless" in succeeds(report).stdout


def test_install_replaces_nothing_but_a_toolchain(tmp_path: Path) -> None:
    (other := tmp_path / "lib/stockade/notes").mkdir(parents=True)
    result = run(ROOT / "x.py", "install", "--prefix", tmp_path, RUSTUP_HOME=str(tmp_path / "home"))
    assert result.returncode == 1
    assert "choose another --prefix" in result.stderr
    assert other.exists()
