"""What a team uses beside the compiler: an editor, coverage, and other targets."""

import os
import re

import pytest
from support import VIOLATION, Workspace, assert_refused, isolating, run, succeeds

from xpy import downloads, files, store

WASM = "wasm32-unknown-unknown"


def test_rust_analyzer_expands_procedural_macros(workspace, tmp_path):
    rustup = {"RUSTUP_HOME": str(tmp_path / "rustup")}
    succeeds(run("rustup", "toolchain", "link", "stockade", isolating(), **rustup))
    (workspace.root / "rust-toolchain.toml").write_text('[toolchain]\nchannel = "stockade"\n')
    # Only the macro's expansion says that this is a `bool`.
    source = workspace.root / "compile-time/src/main.rs"
    source.write_text("fn main() {\n    let _: Vec<u8> = macros::secret_survives!();\n}\n")
    result = run("/usr/bin/rust-analyzer", "diagnostics", ".", cwd=workspace.root, **rustup)
    errors = re.findall(r"Error .*", result.stdout)
    assert len(errors) == 1, result.stdout + result.stderr
    assert re.search(r"expected Vec<u8.*>, found bool", errors[0])


def test_coverage_is_measured_in_an_isolated_program(workspace):
    store.obtain(tool := downloads.unpacked("llvm-cov"))
    path = f"{isolating()}/bin:{tool.path}/bin:{os.environ['PATH']}"
    command = ("llvm-cov", "--package=app", "--lib", "--lcov")
    report = succeeds(workspace.cargo(*command, PATH=path)).stdout
    [library] = [part for part in report.split("end_of_record") if "app/src/lib.rs" in part]
    lines = (workspace.root / "app/src/lib.rs").read_text().splitlines()
    counts = {
        lines[int(at) - 1].strip(): count for at, count in re.findall(r"DA:(\d+),(\d+)", library)
    }
    assert counts["assert!(super::secret_survives(false));"] == "1"
    assert counts["assert!(!super::secret_survives(true));"] == "0"
    assert VIOLATION in workspace.cargo(*command, "--", "--ignored", PATH=path).stderr


@pytest.fixture
def with_wasm(workspace, tmp_path):
    """A toolchain to which a second std was added as docs/install.md says."""
    store.obtain(std := downloads.unpacked("wasm-std"))
    toolchain = tmp_path / "toolchain"
    files.link_tree(isolating(), toolchain)
    files.link_tree(std.path / "lib/rustlib" / WASM, toolchain / "lib/rustlib" / WASM)
    return Workspace(workspace.root, toolchain)


@pytest.mark.parametrize("command", ["check", "clippy", "doc"])
def test_commands_that_make_no_code_work_for_another_target(with_wasm, command):
    succeeds(with_wasm.cargo(command, "--package=app", "--target", WASM))


def test_another_target_links_only_while_it_is_exempt(with_wasm):
    def build():
        return with_wasm.cargo("build", "--package=app", "--target", WASM)

    assert_refused(build(), WASM, "isolate = false")
    with_wasm.policy(f"[target.{WASM}]\nisolate = false\n")
    assert (
        f"`app` is not isolated: stockade.toml turns isolation off for {WASM}"
        in succeeds(build()).stderr
    )
    assert (with_wasm.root / "target" / WASM / "debug/app.wasm").read_bytes().startswith(b"\0asm")
    with_wasm.policy("[target.wasm32-wasip1]\nisolate = false\n")
    assert_refused(build(), WASM, "isolate = false")
