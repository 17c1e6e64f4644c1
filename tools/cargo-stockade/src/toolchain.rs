//! The toolchain that this program is part of.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

pub fn root() -> Result<PathBuf> {
    let program = env::current_exe().context("cannot find this program's own file")?;
    Ok(program
        .ancestors()
        .nth(2)
        .context("this program is not in a toolchain")?
        .into())
}

/// Uses this toolchain's compiler whichever one rustup would choose.
pub fn cargo() -> Result<Command> {
    let root = root()?;
    let mut cargo = Command::new(root.join("bin/cargo"));
    cargo.env("RUSTC", root.join("bin/rustc"));
    Ok(cargo)
}
