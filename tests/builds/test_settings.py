"""Profiles, flags and layouts that people have. Each stays isolated or is refused by name."""

from pathlib import Path

import pytest
from support import Workspace, assert_exposed, assert_isolated, assert_refused, succeeds

from xpy import config, system


@pytest.mark.parametrize(
    "setting",
    [
        'panic="abort"',
        *(f"lto={value}" for value in ("false", '"off"', '"thin"', '"fat"')),
        *(f"opt-level={value}" for value in ("0", "1", "2", '"s"', '"z"')),
        *(f"strip={value}" for value in ("true", '"debuginfo"', "false")),
        *(f"debug={value}" for value in ("true", '"line-tables-only"')),
        "codegen-units=1",
        "incremental=true",
    ],
)
def test_profile(workspace: Workspace, setting: str) -> None:
    option = ("--config", f"profile.release.{setting}")
    assert_exposed(workspace.with_stock().build(*option))
    assert_isolated(workspace.build(*option))


@pytest.mark.parametrize(
    "flags",
    [
        "-Ctarget-cpu=native",
        "-Cforce-frame-pointers=yes -Dwarnings",
        "-Crelocation-model=static",
        "-Csymbol-mangling-version=v0",
        "-Cembed-bitcode=no",
        "-Clink-dead-code",
        "-Clink-arg=-fuse-ld=bfd",
        "-Clinker={clang}",
    ],
)
def test_rustflags(workspace: Workspace, flags: str) -> None:
    assert_isolated(workspace.build(RUSTFLAGS=flags.format(clang=system.llvm_tool("clang"))))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-Ctarget-feature=+crt-static", "crt-static"),
        ("-Cprefer-dynamic", "prefer-dynamic"),
        ("-Clinker-plugin-lto", "linker-plugin-lto"),
    ],
)
def test_isolated_or_refused(workspace: Workspace, flags: str, cause: str) -> None:
    result = workspace.cargo("build", "--release", "--target", config.target(), RUSTFLAGS=flags)
    if result.returncode == 0:
        assert_isolated(workspace.root / "target" / config.target() / "release/app")
    else:
        assert_refused(result, cause)


def test_explicit_target(workspace: Workspace) -> None:
    workspace.build("--target", config.target())
    assert_isolated(workspace.root / "target" / config.target() / "release/app")


def test_incremental_debug_build_after_an_edit(workspace: Workspace) -> None:
    succeeds(workspace.cargo("build"))
    main = workspace.root / "app/src/main.rs"
    main.write_text(main.read_text().replace("500_000_000", "400_000_000"))
    succeeds(workspace.cargo("build"))
    assert_isolated(workspace.root / "target/debug/app")


def test_member_finds_the_policy_of_its_workspace(workspace: Workspace) -> None:
    workspace.policy('trusted = ["careless"]\n')
    Workspace(workspace.root / "app").build()
    assert_exposed(workspace.root / "target/release/app")


def test_path_with_spaces(tmp_path: Path) -> None:
    assert_isolated(Workspace.copy_to(tmp_path / "my crates (é)").build())


def test_two_toolchains_take_turns(workspace: Workspace) -> None:
    for _ in range(2):
        assert_exposed(workspace.with_stock().build())
        assert_isolated(workspace.build())


def test_cargo_install(workspace: Workspace, tmp_path: Path) -> None:
    succeeds(workspace.cargo("install", "--path", "app", "--root", tmp_path))
    assert_isolated(tmp_path / "bin/app")


def test_same_input_gives_the_same_program(workspace: Workspace) -> None:
    first = workspace.build().read_bytes()
    succeeds(workspace.cargo("clean"))
    assert workspace.build().read_bytes() == first
