//! `verify`: runs the verifier, a program of its own because it needs LLVM.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::build::Build;
use crate::{Outcome, source, toolchain};

pub fn run(build: &Build) -> Result<Outcome> {
    let verifier = toolchain::root()?.join("lib/stockade/verify");
    let mut outcome = Outcome {
        text: String::new(),
        passed: true,
    };
    for program in &build.programs {
        let output = Command::new(&verifier)
            .arg(program.bitcode())
            .stderr(Stdio::inherit())
            .output();
        let output = output.context("cannot run the verifier; try `cargo stockade doctor`")?;
        let name = source::shown(&program.executable);
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            "the verifier failed on {name}"
        );
        outcome.text += &format!("{name}:\n{}", String::from_utf8_lossy(&output.stdout));
        outcome.passed &= output.status.success();
    }
    outcome.text.extend(
        build
            .unisolated
            .iter()
            .map(|why| format!("not verified: {why}\n")),
    );
    Ok(outcome)
}
