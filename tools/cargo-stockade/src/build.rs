//! Runs `cargo build`, asking the compiler for a report on each executable and library.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::stamp::Stamp;
use crate::{source, toolchain};

const FACTS: &str = ".stockade.json";

#[derive(Default)]
pub struct Build {
    pub programs: Vec<Program>,
    /// Those that come from a folder, and not from a registry or a repository.
    pub own_crates: BTreeSet<String>,
    /// What else was built that holds machine code, and why it is not isolated.
    pub unisolated: Vec<String>,
    /// What build scripts asked to link, as `[KIND=]NAME`, and where to look for it.
    pub linked_libraries: Vec<String>,
    pub linked_paths: Vec<PathBuf>,
}

pub struct Program {
    pub name: String,
    /// Or the library's file.
    pub executable: PathBuf,
    pub stamp: Stamp,
    pub facts: PathBuf,
}

impl Program {
    pub fn bitcode(&self) -> PathBuf {
        self.facts.with_extension("bc")
    }
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Message {
    CompilerArtifact {
        package_id: String,
        target: Target,
        executable: Option<PathBuf>,
        filenames: Vec<PathBuf>,
    },
    BuildScriptExecuted {
        linked_libs: Vec<String>,
        linked_paths: Vec<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    crate_types: Vec<String>,
}

pub fn run(arguments: &[OsString]) -> Result<Build> {
    let output = toolchain::cargo()?
        .args(["build", "--message-format=json-render-diagnostics"])
        .args(arguments)
        .env("STOCKADE_REPORT", "1")
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run the toolchain's cargo; try `cargo stockade doctor`")?;
    ensure!(output.status.success(), "the build failed");

    let mut build = Build::default();
    // A procedural macro may print lines of its own among the messages.
    let lines = output.stdout.split(|&byte| byte == b'\n');
    for message in lines.filter_map(|line| serde_json::from_slice(line).ok()) {
        build.add(message)?;
    }
    build
        .programs
        .sort_by(|a, b| a.executable.cmp(&b.executable));
    build.unisolated.sort();
    build.unisolated.dedup();
    if build.programs.is_empty() {
        let reasons: String = build
            .unisolated
            .iter()
            .map(|why| format!("\n  {why}"))
            .collect();
        bail!("nothing isolated was built; for an rlib, add --tests or --examples{reasons}");
    }
    Ok(build)
}

impl Build {
    fn add(&mut self, message: Message) -> Result<()> {
        if let Message::CompilerArtifact {
            package_id, target, ..
        } = &message
            && package_id.starts_with("path+")
        {
            self.own_crates.insert(target.name.replace('-', "_"));
        }
        match message {
            Message::CompilerArtifact {
                target,
                executable: Some(executable),
                ..
            } => self.add_program(&target, executable, "was built with isolation off")?,
            Message::CompilerArtifact {
                target, filenames, ..
            } => {
                let has = |kind: &str| target.crate_types.iter().any(|it| it == kind);
                for file in filenames {
                    let is_library = match file.extension().and_then(|it| it.to_str()) {
                        Some("so") => has("cdylib") || has("dylib"),
                        extension => extension == Some("a"),
                    };
                    if is_library {
                        self.add_program(&target, file, "is a library that is not isolated")?;
                    }
                }
            }
            Message::BuildScriptExecuted {
                linked_libs,
                linked_paths,
            } => {
                self.linked_libraries.extend(linked_libs);
                self.linked_paths.extend(linked_paths.iter().map(
                    |path| match path.split_once('=') {
                        Some((kind, path)) if !kind.contains('/') => PathBuf::from(path),
                        _ => PathBuf::from(path),
                    },
                ));
            }
            Message::Other => {}
        }
        Ok(())
    }

    fn add_program(&mut self, target: &Target, file: PathBuf, otherwise: &str) -> Result<()> {
        match Stamp::read(&file)? {
            Some(stamp) => self.programs.push(Program {
                name: target.name.clone(),
                facts: facts_of(&file)?,
                executable: file,
                stamp,
            }),
            None => (self.unisolated).push(format!("{} {otherwise}", source::shown(&file))),
        }
        Ok(())
    }
}

/// The compiler wrote the facts beside its output, whose name has a hash in it. Cargo names only
/// the link or copy that it made of that file.
fn facts_of(executable: &Path) -> Result<PathBuf> {
    let contents = fs::read(executable)?;
    let is_same = |other: &str| {
        fs::metadata(other).is_ok_and(|about| about.len() == contents.len() as u64)
            && fs::read(other).is_ok_and(|bytes| bytes == contents)
    };
    [
        executable.with_file_name("."),
        executable.with_file_name("deps"),
    ]
    .iter()
    .flat_map(fs::read_dir)
    .flatten()
    .flatten()
    .map(|entry| entry.path())
    .find(|path| {
        path.to_str()
            .and_then(|path| path.strip_suffix(FACTS))
            .is_some_and(is_same)
    })
    .with_context(|| {
        let name = source::shown(executable);
        format!("the report on {name} is missing; `cargo clean -p` its package and try again")
    })
}
