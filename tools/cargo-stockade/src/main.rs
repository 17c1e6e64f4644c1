//! `cargo stockade`: shows and checks where the boundary fell in a program.

mod build;
mod cli;
mod doctor;
mod explain;
mod facts;
mod libraries;
mod report;
mod source;
mod stamp;
mod toolchain;
mod verify;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::ArgMatches;

/// What a command prints, and whether its answer is "yes".
struct Outcome {
    text: String,
    passed: bool,
}

fn run(matches: &ArgMatches) -> Result<Outcome> {
    let (command, given) = matches.subcommand().expect("clap requires a command");
    let build = || build::run(&cli::cargo_arguments(given));
    match command {
        "report" => report::run(
            &build()?,
            given.get_one::<String>("format").expect("it has a default"),
            given.get_one::<PathBuf>("output"),
        ),
        "explain" => explain::run(&build()?, given.get_one("line").expect("it is required")),
        "verify" => verify::run(&build()?),
        "inspect" => stamp::inspect(
            given.get_one::<PathBuf>("binary").expect("it is required"),
            given
                .get_one::<String>("format")
                .is_some_and(|name| name == "json"),
        ),
        "doctor" => doctor::run(),
        _ => unreachable!("clap accepts no other command"),
    }
}

fn print(outcome: Outcome) -> Result<bool> {
    match io::stdout().write_all(outcome.text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(outcome.passed),
    }
}

fn main() -> ExitCode {
    match run(&cli::parse()).and_then(print) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
