"""Caches, test runners, debuggers and profilers."""

import re
import socket
from pathlib import Path

import pytest
from support import VIOLATION, Workspace, assert_exposed, assert_isolated, run, succeeds

from xpy import downloads, store


def test_nextest(workspace: Workspace) -> None:
    store.obtain(nextest := downloads.unpacked("nextest"))
    tools = workspace.toolchain / "bin"
    command = (nextest.path / "bin/cargo-nextest", "nextest", "run", "--lib")
    env = {"CARGO": str(tools / "cargo"), "RUSTC": str(tools / "rustc")}
    assert "1 passed" in succeeds(run(*command, cwd=workspace.root, stdin="", **env)).stderr
    aimed = run(*command, "--run-ignored=only", cwd=workspace.root, stdin="", **env)
    assert aimed.returncode != 0
    assert VIOLATION in aimed.stderr


def test_sccache_keeps_toolchains_and_policies_apart(workspace: Workspace, tmp_path: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    env = {
        "RUSTC_WRAPPER": "sccache",
        "SCCACHE_DIR": str(tmp_path / "sccache"),
        "SCCACHE_SERVER_PORT": str(port),
    }

    def clean_build(chosen: Workspace) -> Path:
        succeeds(chosen.cargo("clean"))
        return chosen.build(**env, RUSTC=str(chosen.toolchain / "bin/rustc"))

    try:
        assert_exposed(clean_build(workspace.with_stock()))
        workspace.policy('trusted = ["careless"]\n')
        assert_exposed(clean_build(workspace))
        (workspace.root / "stockade.toml").unlink()
        for _ in range(2):
            assert_isolated(clean_build(workspace))
        statistics = run("sccache", "--show-stats", cwd=None, stdin="", **env).stdout
        assert re.search(r"Cache hits +[1-9]", statistics)
    finally:
        run("sccache", "--stop-server", cwd=None, stdin="", **env)


def gdb(program: Path, *commands: str) -> str:
    script = [word for command in commands for word in ("-ex", command)]
    # A dump of the whole region would otherwise fill the disk.
    return run("prlimit", f"--fsize={1 << 30}", "gdb", "-batch", "-nx", *script, program).stdout


def test_gdb_shows_the_users_frames(workspace: Workspace) -> None:
    succeeds(workspace.cargo("build"))
    frames = gdb(workspace.root / "target/debug/app", "run aimed", "backtrace")
    assert re.search(r"careless::put.* at careless/src/lib.rs:6", frames), frames
    assert re.search(r"app::main.* at app/src/main.rs:\d+", frames), frames


def test_backtrace_of_a_panic_has_the_same_lines_as_with_stock(workspace: Workspace) -> None:
    def lines(chosen: Workspace) -> list[str]:
        succeeds(chosen.cargo("build"))
        frames = run(chosen.root / "target/debug/app", "aimed", RUST_BACKTRACE="1").stderr
        return re.findall(r"(?m)^ +at .*\b((?:app|careless)/src/\w+\.rs:\d+)", frames)

    library = workspace.root / "careless/src/lib.rs"
    library.write_text(library.read_text().replace("// SAFETY", "assert!(index < 1); //", 1))
    expected = lines(workspace.with_stock())
    assert len(expected) >= 3
    assert lines(workspace) == expected


def test_core_dump_leaves_out_the_empty_region(app: Path, tmp_path: Path) -> None:
    core = tmp_path / "core"
    assert "Saved corefile" in gdb(app, "run aimed", f"gcore {core}")
    assert core.stat().st_size < 256 << 20


def test_perf_shows_the_users_functions(app: Path, tmp_path: Path) -> None:
    record = ("perf", "record", "-e", "cpu-clock:u", "-o", tmp_path / "data")
    if run(*record, "true").returncode != 0:
        pytest.skip("this machine does not allow perf to record")
    succeeds(run(*record, app, "spin"))
    assert "app::spin" in succeeds(run("perf", "report", "--stdio", "-i", tmp_path / "data")).stdout


def test_needs_no_newer_glibc_than_stock(workspace: Workspace, app: Path) -> None:
    def newest(program: Path) -> int:
        versions = succeeds(run("readelf", "--version-info", program)).stdout
        return max(map(int, re.findall(r"GLIBC_2\.(\d+)", versions)))

    assert newest(app) <= newest(workspace.with_stock().build())


def test_gdb_shows_a_variable_whose_type_is_from_another_crate(workspace: Workspace) -> None:
    with (workspace.root / "careless/src/lib.rs").open("a") as library:
        library.write("pub struct Point { pub across: u32, pub down: Option<u8> }\n")
        library.write("pub fn look(point: &Point) { std::hint::black_box(point); }\n")
    main = "fn main() { careless::look(&careless::Point { across: 41, down: Some(3) }) }"
    (workspace.root / "app/src/main.rs").write_text(main)
    succeeds(workspace.cargo("build"))
    shown = gdb(workspace.root / "target/debug/app", "break careless::look", "run", "print *point")
    assert re.search(r"across: 41, down: .*Some\(3\)", shown), shown
