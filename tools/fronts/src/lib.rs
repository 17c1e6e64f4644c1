//! What the cargo front and the compiler wrapper share: where things are, and
//! the variables through which the `cc` and `cmake` crates choose a compiler.

pub mod cargo_line;
pub mod compilers;
pub mod invocation;
pub mod settings;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, io, os::unix::process::CommandExt};

const TARGET: &str = "x86_64-unknown-linux-gnu";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    C,
    Cxx,
}

impl Language {
    /// The conventional variable that names the compiler.
    pub fn variable(self) -> &'static str {
        match self {
            Language::C => "CC",
            Language::Cxx => "CXX",
        }
    }

    /// The variables for our target alone, which take precedence over all others.
    /// Both spellings are set because shells drop the one with hyphens.
    pub fn target_variables(self) -> [String; 2] {
        [TARGET.to_owned(), TARGET.replace('-', "_")]
            .map(|target| format!("{}_{target}", self.variable()))
    }

    /// Where the front keeps the user's own value of one of those.
    pub fn displaced_variable(self) -> String {
        format!("STOCKADE_SYSTEM_{}", self.variable())
    }

    pub fn wrapper_name(self) -> &'static str {
        match self {
            Language::C => "stockade-cc",
            Language::Cxx => "stockade-c++",
        }
    }

    /// Whether a value of one of the variables runs our wrapper.
    pub fn is_wrapper(self, command: &str) -> bool {
        command.contains(self.wrapper_name())
    }
}

/// The folder that holds the running program.
pub fn own_folder() -> io::Result<PathBuf> {
    let program = env::current_exe()?;
    Ok(program.parent().unwrap_or(Path::new("/")).to_owned())
}

/// Becomes `command`, so that signals and the exit status are its own.
pub fn exec(command: &mut Command) -> io::Error {
    let error = command.exec();
    cannot_run(command, &error)
}

pub fn cannot_run(command: &Command, error: &io::Error) -> io::Error {
    let program = command.get_program().display();
    io::Error::new(error.kind(), format!("cannot run {program}: {error}"))
}

pub fn fail(error: &io::Error) -> ExitCode {
    eprintln!("stockade: error: {error}");
    ExitCode::FAILURE
}
