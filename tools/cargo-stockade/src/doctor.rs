//! `doctor`: whether this machine and this toolchain can isolate a program.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{self, Command};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::stamp::Stamp;
use crate::{Outcome, toolchain};

/// Aims an unsafe write at a safe object, which only it can change.
const TRIAL: &str = r#"fn main() {
    use std::hint::black_box;
    let (secret, mut buffer) = (black_box(Box::new(1_u8)), black_box(vec![0_u8; 8]));
    let address = |at: *const u8| usize::from_str_radix(&format!("{at:p}")[2..], 16).unwrap();
    let distance = address(&*secret).wrapping_sub(address(buffer.as_ptr()));
    unsafe { buffer.as_mut_ptr().wrapping_add(distance).write_volatile(2) };
}"#;

pub fn run() -> Result<Outcome> {
    let root = toolchain::root()?;
    let needed = [("toolchain", files(&root)), ("isolation", trial(&root))];
    let optional = [("protection keys", keys()), ("C from source", clang())];
    let line = |failed: &str, (name, found): &(&str, Result<String>)| match found {
        Ok(detail) => format!("{:9}{name}: {detail}\n", "ok"),
        Err(problem) => format!("{failed:9}{name}: {problem:#}\n"),
    };
    let lines = needed.iter().map(|check| line("error", check));
    let text = lines
        .chain(optional.iter().map(|check| line("warning", check)))
        .collect();
    Ok(Outcome {
        text,
        passed: needed.iter().all(|(_, found)| found.is_ok()),
    })
}

fn files(root: &Path) -> Result<String> {
    #[derive(Deserialize)]
    struct Manifest {
        files: Vec<String>,
    }
    let folder = root.join("lib/stockade/manifests");
    let mut listed = Vec::new();
    for entry in
        fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))?
    {
        let path = entry?.path();
        let manifest: Manifest = serde_json::from_slice(&fs::read(&path)?)
            .with_context(|| format!("{} is damaged", path.display()))?;
        listed.extend(manifest.files);
    }
    let count = listed.len();
    listed.retain(|name| !root.join(name).exists());
    match &listed[..] {
        [] => Ok(format!("all {count} files are in {}", root.display())),
        [only] => bail!("{only} is missing; install the toolchain again"),
        [first, rest @ ..] => {
            bail!(
                "{first} and {} more are missing; install the toolchain again",
                rest.len()
            )
        }
    }
}

fn trial(root: &Path) -> Result<String> {
    let folder = env::temp_dir().join(format!("stockade-doctor-{}", process::id()));
    fs::create_dir(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let result = trial_in(root, &folder);
    fs::remove_dir_all(&folder)?;
    result
}

fn trial_in(root: &Path, folder: &Path) -> Result<String> {
    fs::write(folder.join("trial.rs"), TRIAL)?;
    let mut rustc = Command::new(root.join("bin/rustc"));
    let built = rustc.args(["-O", "trial.rs"]).current_dir(folder).output();
    let built = built.context("cannot run rustc")?;
    let problem = String::from_utf8_lossy(&built.stderr);
    ensure!(
        built.status.success(),
        "a trial program does not build:\n{}",
        problem.trim_end()
    );

    let program = folder.join("trial");
    ensure!(
        Stamp::read(&program)?.is_some(),
        "a trial program was built without isolation"
    );
    let ran = Command::new(program).current_dir(folder).output()?;
    let said = String::from_utf8_lossy(&ran.stderr);
    ensure!(
        !ran.status.success() && said.contains("stockade: violation: "),
        "a trial program did not end in a violation ({})\n{}",
        ran.status,
        said.trim_end()
    );
    Ok("a trial program was built, and its wild write was stopped".into())
}

fn keys() -> Result<String> {
    key_support(&fs::read_to_string("/proc/cpuinfo").context("cannot read /proc/cpuinfo")?)
}

fn key_support(cpuinfo: &str) -> Result<String> {
    let has = |flag| cpuinfo.split_whitespace().any(|word| word == flag);
    let why = match (has("ospke"), has("pku")) {
        (true, _) => return Ok("present, so binary libraries are confined".into()),
        (_, true) => "the kernel has turned them off",
        _ => "this CPU has none",
    };
    bail!("{why}, so binary libraries are not confined here; Rust and C from source still are")
}

fn clang() -> Result<String> {
    let chosen = env::var_os("STOCKADE_CLANG");
    let clang = chosen.as_deref().unwrap_or(OsStr::new("clang-22"));
    let answer = Command::new(clang).arg("-dumpversion").output();
    match answer.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned()) {
        Ok(version) if version.starts_with("22.") => Ok(format!("confined by clang {version}")),
        _ => bail!(
            "without clang 22 it counts as a binary library; install it or set STOCKADE_CLANG"
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_need_the_kernel_as_well_as_the_cpu() {
        assert!(key_support("flags : fpu pku ospke").is_ok());
        assert!(
            key_support("flags : fpu pku")
                .unwrap_err()
                .to_string()
                .contains("kernel")
        );
        assert!(
            key_support("flags : fpu")
                .unwrap_err()
                .to_string()
                .contains("CPU has none")
        );
    }
}
