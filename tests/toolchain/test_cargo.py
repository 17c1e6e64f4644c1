"""What a user types: rustup, cargo and x.py."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support import (
    VIOLATION,
    Result,
    Workspace,
    assert_exposed,
    assert_isolated,
    assert_refused,
    assert_violation,
    isolating,
    run,
    stock,
    succeeds,
)

from xpy import files
from xpy.config import ROOT


def test_stock_rust_lets_the_bug_reach_the_secret(workspace: Workspace) -> None:
    assert_exposed(workspace.with_stock().build())


@pytest.mark.skipif(not shutil.which("rustup"), reason="rustup is not installed")
def test_linked_toolchain_isolates_run_and_test(workspace: Workspace, tmp_path: Path) -> None:
    def with_rustup(*command: str) -> Result:
        return run(*command, cwd=workspace.root, RUSTUP_HOME=str(tmp_path / "rustup"))

    succeeds(with_rustup("rustup", "toolchain", "link", "stockade", str(isolating())))
    benign = succeeds(with_rustup("cargo", "+stockade", "run", "--release"))
    assert benign.stdout == "secret intact\n"
    assert_isolated(workspace.root / "target/release/app")

    test = ("cargo", "+stockade", "test", "--lib")
    assert "1 passed" in succeeds(with_rustup(*test)).stdout
    aimed = with_rustup(*test, "--", "--ignored")
    assert aimed.returncode != 0
    assert VIOLATION in aimed.stderr


def test_another_rust_earlier_on_the_path_is_not_used(workspace: Workspace) -> None:
    env = {"PATH": f"{stock() / 'bin'}:{os.environ['PATH']}", "RUSTUP_TOOLCHAIN": "another"}
    assert_isolated(workspace.build(**env))
    documented = succeeds(workspace.cargo("doc", "-v", "-p", "careless", **env))
    assert str(isolating() / "bin/rustdoc") in documented.stderr


@pytest.mark.skipif(not shutil.which("rustup"), reason="rustup is not installed")
def test_rustup_reaches_another_toolchain_only_on_purpose(
    workspace: Workspace, tmp_path: Path
) -> None:
    proxies = Path(str(shutil.which("rustup"))).parent
    env = {"RUSTUP_HOME": str(tmp_path / "rustup"), "PATH": f"{proxies}:{os.environ['PATH']}"}
    succeeds(run("rustup", "toolchain", "link", "other", stock(), cwd=None, stdin="", **env))
    (workspace.root / "careless/build.rs").write_text("""
        use std::process::Command;
        fn main() {
            let is_stockade = |command: &mut Command| {
                let answer = command.env_remove("RUSTC").arg("-vV").output().unwrap();
                assert!(answer.status.success());
                String::from_utf8(answer.stdout).unwrap().contains("stockade: ")
            };
            assert!(is_stockade(&mut Command::new(std::env::var("RUSTC").unwrap())));
            assert!(is_stockade(&mut Command::new("rustc")));
            assert!(!is_stockade(Command::new("rustc").arg("+other")));
        }
    """)
    succeeds(workspace.cargo("build", "-p", "careless", RUSTUP_TOOLCHAIN="other", **env))


@pytest.mark.parametrize("tool", ["rustc", "rustdoc"])
def test_another_compiler_is_refused_wherever_it_is_named(workspace: Workspace, tool: str) -> None:
    other = stock() / "bin" / tool
    for variable in (tool.upper(), f"CARGO_BUILD_{tool.upper()}"):
        assert_refused(workspace.cargo("build", **{variable: str(other)}), f"${variable}", tool)
    setting = f'build.{tool} = "{other}"'
    assert_refused(workspace.cargo("build", "--config", setting), f"build.{tool}", "--config")
    files.write(workspace.root / ".cargo/config.toml", setting)
    assert_refused(workspace.cargo("build"), f"build.{tool}", ".cargo/config.toml", str(other))
    assert not (workspace.root / "target").exists()


def test_an_alias_cannot_bring_in_another_compiler(workspace: Workspace) -> None:
    words = ["build", "-vp", "careless", "--config", f'build.rustc="{stock() / "bin/rustc"}"']
    files.write(workspace.root / ".cargo/config.toml", f"alias.make = {words}")
    assert str(isolating() / "bin/rustc") in succeeds(workspace.cargo("make")).stderr


def test_a_wrapper_must_run_our_compiler(workspace: Workspace) -> None:
    for name, line in {"wrapper": '"$@"', "compiler": f'{isolating()}/bin/rustc "$@"'}.items():
        files.write(script := workspace.root / "scripts" / name, f"#!/bin/sh\nexec {line}\n")
        script.chmod(0o755)
    settings = '[build]\nrustc = "scripts/compiler"\nrustc-wrapper = "scripts/wrapper"\n'
    files.write(workspace.root / ".cargo/config.toml", settings)
    member = Workspace(workspace.root / "careless")
    assert re.search("scripts/wrapper .*scripts/compiler", succeeds(member.cargo("b", "-v")).stderr)

    clippy = {"RUSTC_WORKSPACE_WRAPPER": str(isolating() / "bin/clippy-driver")}
    (workspace.root / ".cargo/config.toml").unlink()
    assert_refused(member.cargo("build", **clippy), "$RUSTC_WORKSPACE_WRAPPER", "clippy-driver")
    succeeds(member.cargo("check", **clippy))


def test_printing_the_link_line_does_not_end_isolation(workspace: Workspace) -> None:
    succeeds(workspace.cargo("rustc", "--release", "-papp", "--bin=app", "--", "--print=link-args"))
    assert_isolated(workspace.root / "target/release/app")


def test_crate_type_may_be_an_attribute(tmp_path: Path) -> None:
    (tmp_path / "plugin.rs").write_text('//! A plug-in.\n#![crate_type = "cdylib"]\n')
    built = succeeds(run(isolating() / "bin/rustc", "plugin.rs", cwd=tmp_path))
    assert built.stderr == ""
    succeeds(
        run(isolating() / "bin/cargo-stockade", "stockade", "inspect", tmp_path / "libplugin.so")
    )


def test_doc_tests_are_isolated(workspace: Workspace) -> None:
    library = workspace.root / "app/src/lib.rs"
    assert "1 passed" in succeeds(workspace.cargo("test", "--doc")).stdout
    library.write_text(library.read_text().replace("```ignore", "```"))
    assert "2 passed" in succeeds(workspace.with_stock().cargo("test", "--doc")).stdout
    aimed = workspace.cargo("test", "--doc")
    assert aimed.returncode != 0
    assert VIOLATION in aimed.stdout + aimed.stderr


def test_check_doc_clippy_and_fmt_work(workspace: Workspace) -> None:
    for command in ("check", "doc", "clippy", "fmt"):
        succeeds(workspace.cargo(command))
    assert (workspace.root / "target/doc/app/index.html").exists()


def test_build_scripts_and_macros_are_not_isolated(workspace: Workspace) -> None:
    workspace.build("--package", "compile-time")
    result = run(workspace.root / "target/release/compile-time")
    assert result.stdout == "false false\n"
    assert_violation(result)


def test_a_package_is_both_a_dependency_and_a_library_for_c(workspace: Workspace) -> None:
    built = succeeds(workspace.cargo("build", "--release", "-p", "imports", "-p", "exported"))
    assert "warning" not in built.stderr
    release = workspace.root / "target/release"
    assert_isolated(release / "imports")

    caller = workspace.root / "caller.c"
    caller.write_text(
        "_Bool exported_secret_survives(_Bool);\n"
        "int main(int count, char **words) { return !exported_secret_survives(count > 1); }\n"
    )
    for library in ("libexported.so", "libexported.a"):
        succeeds(run("cc", caller, release / library, "-o", release / "caller"))
        succeeds(run(release / "caller", LD_LIBRARY_PATH=str(release)))
        assert_violation(run(release / "caller", "aimed", LD_LIBRARY_PATH=str(release)))


def test_inline_assembly_works_and_is_named(workspace: Workspace) -> None:
    result = succeeds(workspace.cargo("run", "--release", "-p", "imports", "--example", "assembly"))
    assert result.stdout == "17\n"
    assert re.search(r"warning: inline assembly.*not confined.*assembly.rs:12:9\n", result.stderr)


def test_a_crash_of_the_compiler_is_explained(tmp_path: Path) -> None:
    source = tmp_path / "main.rs"
    os.mkfifo(source)
    command = [isolating() / "bin/rustc", source]
    # Opening the pipe returns once the compiler has started to read it.
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as rustc, source.open("w"):
        rustc.send_signal(signal.SIGILL)
        printed = rustc.communicate()[1]
    assert "stockade: internal error: the compiler crashed with SIGILL" in printed
    assert rustc.returncode == 101


def test_marks_are_visible_in_llvm_ir(workspace: Workspace) -> None:
    source = workspace.root / "imports/examples/marks.rs"
    flags = ("--edition=2024", "--crate-type=lib", "-Clink-dead-code", "--emit=llvm-ir", "-o-")
    ir = succeeds(run(isolating() / "bin/rustc", *flags, source)).stdout

    def body(name: str) -> str:
        return str(re.findall(rf"(?ms)^define [^\n]*\d{name}.*?^}}", ir)[0])

    assert "@stockade.untrusted" in body("untrusted_write")
    assert "@stockade.foreign" in body("foreign_call")
    assert "@stockade.untrusted" not in body("safe_write")


@pytest.mark.parametrize("target", ["aarch64-unknown-linux-gnu", "x86_64-unknown-linux-musl"])
def test_other_targets_are_refused(workspace: Workspace, target: str) -> None:
    assert_refused(workspace.cargo("build", "--target", target), target)


def test_commands_that_make_no_code_take_any_target(workspace: Workspace) -> None:
    other = "aarch64-unknown-linux-gnu"
    assert "careless" in succeeds(workspace.cargo("tree", "--target", other)).stdout
    metadata = workspace.cargo("metadata", "--format-version=1", "--filter-platform", other)
    assert "careless" in succeeds(metadata).stdout
    # Only that target's std is missing.
    assert "can't find crate for" in workspace.cargo("check", "--target", other).stderr


def test_the_crate_is_in_the_toolchain() -> None:
    assert 'name = "stockade"' in (isolating() / "lib/stockade/crate/Cargo.toml").read_text()


def test_version_identifies_the_build() -> None:
    build_id = (isolating() / "lib/stockade/build-id").read_text().strip()
    assert build_id in succeeds(run(isolating() / "bin/rustc", "-vV")).stdout


def test_program_needs_nothing_from_the_toolchain(app: Path) -> None:
    dynamic = succeeds(run("readelf", "--dynamic", app)).stdout
    assert "PATH" not in dynamic
    for library in re.findall(r"Shared library: \[(.*)\]", dynamic):
        assert library.startswith(("libc.", "libm.", "libgcc_s.", "ld-linux")), library


def test_the_readme_example(tmp_path: Path) -> None:
    example = Workspace.copy_to(tmp_path / "secret", ROOT / "examples/secret")
    control = succeeds(example.with_stock().cargo("run", "--release"))
    assert control.stdout == "password: swordfish\npassword: letmein!!\n"
    stopped = run(ROOT / "x.py", "run", example.root)
    assert stopped.stdout == "password: swordfish\n"
    assert VIOLATION in stopped.stderr
    assert "canvas/src/lib.rs:8" in stopped.stderr
