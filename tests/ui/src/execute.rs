//! Compiles and runs a test twice: with the released compiler as a control, and with ours.

use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fs, str};

use ui_test::color_eyre::eyre::{Result, ensure};

use crate::path_from_env;

/// The variables that name the two toolchains.
const STOCK: &str = "STOCK_TOOLCHAIN";
const ISOLATING: &str = "ISOLATING_TOOLCHAIN";

const AUXILIARY_CRATES: [&str; 2] = ["buggy", "victim"];
const SECONDS: &str = "120";

/// Has a program of any size treated as a large one.
const AS_LARGE: &str = "all=0,solver.large-program=0";
/// A test that has one of these words is also built in that way, which changes how they are analysed.
const KNOWN_BY_TYPE: [&str; 3] = ["Arc", "Rc", "async"];

fn output_folder(toolchain: &str) -> PathBuf {
    path_from_env("UI_OUTPUT").join(toolchain.to_lowercase())
}

fn rustc(toolchain: &str, source: &Path) -> Command {
    let mut command = Command::new(path_from_env(toolchain).join("bin/rustc"));
    // Debug assertions would meet many of the bugs first, even at `-Copt-level=0`.
    command.args(["--edition=2024", "-Copt-level=3", "-Cdebug-assertions=no"]);
    command.arg("-L").arg(output_folder(toolchain)).arg(source);
    command
}

fn compile(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success() && messages.is_empty(),
        "{command:?}: {}\n{messages}",
        output.status
    );
    Ok(())
}

pub fn build_auxiliary_crates() -> Result<()> {
    for toolchain in [STOCK, ISOLATING] {
        for name in AUXILIARY_CRATES {
            let source = Path::new("auxiliary").join(name).with_extension("rs");
            let mut command = rustc(toolchain, &source);
            command.args(["--crate-type=lib", "--out-dir"]);
            compile(command.arg(output_folder(toolchain)))?;
        }
    }
    Ok(())
}

fn verify(module: &Path) -> Result<()> {
    let verifier = path_from_env(ISOLATING).join("lib/stockade/verify");
    let verdict = Command::new(verifier).arg(module).output()?;
    ensure!(
        verdict.status.success(),
        "the verifier objects: {verdict:?}"
    );
    Ok(fs::remove_file(module)?)
}

fn compile_and_run(
    toolchain: &str,
    test: &Path,
    flags: &[String],
    thresholds: &str,
) -> Result<Output> {
    let program = output_folder(toolchain).join(test.with_extension(""));
    fs::create_dir_all(program.with_file_name(""))?;
    let mut command = rustc(toolchain, test);
    command.args(AUXILIARY_CRATES.map(|name| format!("--extern={name}")));
    command.env("STOCKADE_REPORT", "1");
    command.env("STOCKADE_THRESHOLDS", thresholds);
    compile(command.args(flags).arg("-o").arg(&program))?;
    if toolchain == ISOLATING {
        verify(&program.with_extension("stockade.bc"))?;
    }
    Ok(Command::new("timeout")
        .arg(SECONDS)
        .arg(&program)
        .env("STOCKADE_LOG", "layout")
        .output()?)
}

/// The status as a shell would give it, since ui_test cannot expect a signal.
fn status(output: &Output) -> i32 {
    let signalled = output.status.signal().map(|signal| 128 + signal);
    signalled.or(output.status.code()).unwrap_or(-1)
}

/// Relays the isolated program's output and returns its status, once the control has shown that
/// the test means something: a program with a victim must harm it, and any other must end alike.
pub fn with_control(test: &Path, flags: &[String]) -> Result<i32> {
    let control = compile_and_run(STOCK, test, flags, "")?;
    let source = fs::read_to_string(test)?;
    let has_victim = source.contains("victim::check");
    ensure!(
        !has_victim || control.stdout == b"victim corrupted\n",
        "the bug did no harm without isolation: {control:?}"
    );

    let isolated = compile_and_run(ISOLATING, test, flags, "")?;
    let (layout, rest): (Vec<_>, Vec<_>) = str::from_utf8(&isolated.stderr)?
        .split_inclusive('\n')
        .partition(|line| line.starts_with("stockade: unsafe region "));
    io::stdout().write_all(&isolated.stdout)?;
    io::stderr().write_all(rest.concat().as_bytes())?;
    ensure!(!layout.is_empty(), "the program was not isolated");
    ensure!(
        has_victim || (status(&control), &control.stdout) == (status(&isolated), &isolated.stdout),
        "the program ends differently without isolation: {control:?}"
    );
    if KNOWN_BY_TYPE.iter().any(|word| source.contains(word)) {
        let large = compile_and_run(ISOLATING, test, flags, AS_LARGE)?;
        ensure!(
            (status(&large), &large.stdout) == (status(&isolated), &isolated.stdout),
            "the program ends differently when treated as a large one: {large:?}"
        );
    }
    Ok(status(&isolated))
}
