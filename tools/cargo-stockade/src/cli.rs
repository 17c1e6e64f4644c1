//! The command line.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use crate::explain::Line;

/// The flags that go to `cargo build`: long name, short name, value and help.
const CARGO_FLAGS: &[(&str, Option<char>, Option<&str>, &str)] = &[
    ("package", Some('p'), Some("SPEC"), "Package to build"),
    ("workspace", None, None, "All packages in the workspace"),
    ("exclude", None, Some("SPEC"), "Package to leave out"),
    ("bin", None, Some("NAME"), "This binary"),
    ("bins", None, None, "All binaries"),
    ("example", None, Some("NAME"), "This example"),
    ("examples", None, None, "All examples"),
    ("test", None, Some("NAME"), "This test target"),
    ("tests", None, None, "All test targets"),
    ("bench", None, Some("NAME"), "This benchmark"),
    ("benches", None, None, "All benchmarks"),
    ("all-targets", None, None, "All targets"),
    (
        "features",
        Some('F'),
        Some("FEATURES"),
        "Features to turn on",
    ),
    ("all-features", None, None, "Turn on all features"),
    (
        "no-default-features",
        None,
        None,
        "Leave the default features off",
    ),
    ("release", Some('r'), None, "Use the release profile"),
    ("profile", None, Some("NAME"), "Use this profile"),
    ("target", None, Some("TRIPLE"), "Build for this target"),
    ("target-dir", None, Some("DIR"), "Folder for what is built"),
    ("manifest-path", None, Some("PATH"), "Path to Cargo.toml"),
    (
        "config",
        None,
        Some("KEY=VALUE"),
        "Override a cargo setting",
    ),
    ("jobs", Some('j'), Some("N"), "Number of parallel jobs"),
    ("locked", None, None, "Leave Cargo.lock as it is"),
    ("offline", None, None, "Do not use the network"),
    ("frozen", None, None, "Both --locked and --offline"),
    ("quiet", Some('q'), None, "Hide cargo's progress"),
    ("verbose", Some('v'), None, "Show cargo's commands"),
];

fn building(name: &'static str, about: &'static str) -> Command {
    Command::new(name)
        .about(about)
        .args(CARGO_FLAGS.iter().map(|&(long, short, value, help)| {
            let flag = Arg::new(long)
                .long(long)
                .short(short)
                .help(help)
                .help_heading("As in cargo");
            match value {
                Some(value) => flag
                    .value_name(value)
                    .value_parser(value_parser!(OsString))
                    .action(ArgAction::Append),
                None => flag.action(ArgAction::Count),
            }
        }))
}

fn command() -> Command {
    let format = || {
        Arg::new("format")
            .long("format")
            .value_name("FORMAT")
            .help("What to print")
    };
    let path = |name| Arg::new(name).value_parser(value_parser!(PathBuf));
    Command::new("cargo-stockade")
        .bin_name("cargo stockade")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([
            building("report", "Show what is protected and what is not")
                .arg(
                    format()
                        .value_parser(["table", "json", "html"])
                        .default_value("table"),
                )
                .arg(
                    path("output")
                        .long("output")
                        .short('o')
                        .value_name("FILE")
                        .help("Write here"),
                ),
            building(
                "explain",
                "Say whether the objects made on a line are safe, and why not",
            )
            .arg(
                Arg::new("line")
                    .value_name("FILE:LINE")
                    .required(true)
                    .value_parser(Line::parse),
            ),
            building(
                "verify",
                "Look for a missing check or gate, independently of the passes",
            ),
            Command::new("inspect")
                .about("Say whether a binary is isolated, and under which policy")
                .arg(path("binary").value_name("BINARY").required(true))
                .arg(
                    format()
                        .value_parser(["text", "json"])
                        .default_value("text"),
                ),
            Command::new("doctor").about("Check this machine and the toolchain"),
        ])
}

pub fn parse() -> ArgMatches {
    let mut words: Vec<OsString> = env::args_os().collect();
    // Cargo passes on the name of its subcommand.
    if words.get(1).is_some_and(|word| word == "stockade") {
        words.remove(1);
    }
    command().get_matches_from(words)
}

pub fn cargo_arguments(given: &ArgMatches) -> Vec<OsString> {
    let mut words = Vec::new();
    for &(long, _, value, _) in CARGO_FLAGS {
        let flag = OsString::from(format!("--{long}"));
        if value.is_some() {
            let values = given.get_many::<OsString>(long).into_iter().flatten();
            words.extend(values.flat_map(|value| [flag.clone(), value.clone()]));
        } else {
            words.extend(vec![flag; given.get_count(long).into()]);
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cargo_gets_its_own_flags_and_none_of_ours() {
        let typed = "cargo-stockade report -r --format json -p a -p b --bin=c -o out";
        let matches = command().get_matches_from(typed.split(' '));
        let passed = cargo_arguments(matches.subcommand().unwrap().1);
        assert_eq!(
            passed,
            [
                "--package",
                "a",
                "--package",
                "b",
                "--bin",
                "c",
                "--release"
            ]
        );
    }
}
