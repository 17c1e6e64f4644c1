//! The programs that the user has told cargo to compile with.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io, path};

use crate::cannot_run;
use crate::cargo_line::CargoLine;

pub struct Choice {
    pub program: PathBuf,
    /// The setting, as the user would look for it.
    pub origin: String,
}

/// Cargo's `[build]` table, as lines of the form `build.KEY = "VALUE" # ORIGIN`.
pub struct Settings(String);

impl Settings {
    /// Only cargo knows all of its files. A mistake in them is left for the real run to report.
    pub fn ask(cargo: &Path, line: &CargoLine) -> io::Result<Settings> {
        let mut question = Command::new(cargo);
        for value in line.values("--config") {
            question.args(["--config", value]);
        }
        question.args("-Zunstable-options config get --show-origin build".split(' '));
        question.env("RUSTC_BOOTSTRAP", "1").stdin(Stdio::null());
        let answer = question.output();
        let answer = answer.map_err(|error| cannot_run(&question, &error))?;
        Ok(Settings(String::from_utf8_lossy(&answer.stdout).into()))
    }

    /// What `build.KEY`, or a variable that overrides it, names.
    pub fn program(&self, key: &str) -> Option<Choice> {
        let variable = key.to_uppercase().replace('-', "_");
        let configured = self.configured(key);
        let (from_line, from_file) = match configured {
            Some((_, origin)) if origin.starts_with("--config") => (configured, None),
            _ => (None, configured),
        };
        let from_config = |(value, origin): (&str, &str)| Choice {
            // A file's paths start at the folder that holds its `.cargo`.
            program: locate(value.as_ref(), Path::new(origin).ancestors().nth(2)),
            origin: format!("`build.{key}` in {origin}"),
        };
        from_variable(&variable)
            .or(from_line.map(from_config))
            .or(from_variable(&format!("CARGO_BUILD_{variable}")))
            .or(from_file.map(from_config))
            .filter(|choice| !choice.program.as_os_str().is_empty())
    }

    fn configured(&self, key: &str) -> Option<(&str, &str)> {
        let start = format!("build.{key} = ");
        let line = self.0.lines().find_map(|line| line.strip_prefix(&start))?;
        let (quote, rest) = line.split_at_checked(1)?;
        rest.split_once(&format!("{quote} # "))
    }
}

fn from_variable(name: &str) -> Option<Choice> {
    Some(Choice {
        program: locate(env::var_os(name)?.as_ref(), None),
        origin: format!("${name}"),
    })
}

/// A bare name is left for the search of `PATH`.
fn locate(program: &Path, base: Option<&Path>) -> PathBuf {
    if !program.as_os_str().as_encoded_bytes().contains(&b'/') {
        return program.to_owned();
    }
    let joined = base.unwrap_or(Path::new("")).join(program);
    path::absolute(&joined).unwrap_or(joined)
}
