//! What cargo's command line asks for.

use std::ffi::OsString;
use std::path::PathBuf;
use std::{env, io};

/// Cargo's options that can precede the subcommand, with their value in the next argument.
const TAKE_A_VALUE: [&str; 4] = ["--color", "--config", "-C", "-Z"];
/// The subcommands that build executables, and differ in nothing that selects packages.
const BUILDING: [&str; 8] = ["b", "bench", "build", "r", "run", "rustc", "t", "test"];
/// The subcommands that tools run with a compiler of their own as the wrapper.
const CHECKING: [&str; 6] = ["c", "check", "clippy", "fix", "locate-project", "metadata"];

/// The arguments up to `--`.
pub struct CargoLine(Vec<String>);

impl CargoLine {
    pub fn new(arguments: impl Iterator<Item = OsString>) -> CargoLine {
        let own = arguments.take_while(|word| word != "--");
        CargoLine(own.map(|word| word.to_string_lossy().into()).collect())
    }

    /// Each value of a long option, in either spelling.
    pub fn values(&self, option: &str) -> Vec<&str> {
        let mut values = Vec::new();
        let mut words = self.0.iter();
        while let Some(word) = words.next() {
            match word.strip_prefix(option) {
                Some("") => values.extend(words.next().map(String::as_str)),
                Some(rest) => values.extend(rest.strip_prefix('=')),
                None => {}
            }
        }
        values
    }

    fn subcommand(&self) -> Option<&str> {
        let mut words = self.0.iter().map(String::as_str);
        loop {
            match words.next()? {
                option if TAKE_A_VALUE.contains(&option) => drop(words.next()),
                option if option.starts_with('-') => {}
                subcommand => return Some(subcommand),
            }
        }
    }

    /// An alias or an external subcommand may.
    pub fn may_link(&self) -> bool {
        self.subcommand().is_some_and(|it| !CHECKING.contains(&it))
    }

    /// The words that may decide which packages are built for their own sake.
    pub fn selection(&self) -> Vec<&str> {
        let mut words: Vec<&str> = self.0.iter().map(String::as_str).collect();
        let building = self.subcommand().filter(|it| BUILDING.contains(it));
        if let Some(index) = words.iter().position(|&word| Some(word) == building) {
            words.remove(index);
        }
        words
    }

    /// Where cargo will start looking for the workspace.
    pub fn package_folder(&self) -> io::Result<PathBuf> {
        let named = [self.values("--manifest-path"), self.values("--path")].concat();
        let named = named.last().copied().unwrap_or_default();
        env::current_dir()?.join(named).canonicalize()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> CargoLine {
        CargoLine::new(line.split(' ').map(OsString::from))
    }

    #[test]
    fn values_end_where_the_programs_arguments_start() {
        let line = parse("--config a=1 run --config=b=2 --configure -- --config c=3");
        assert_eq!(line.values("--config"), ["a=1", "b=2"]);
    }

    #[test]
    fn an_options_value_is_not_the_subcommand() {
        assert!(parse("--config check build").may_link());
        assert!(!parse("-q --color never check").may_link());
        assert!(!parse("--version").may_link());
    }

    #[test]
    fn running_selects_what_building_does() {
        let built = parse("build -p app");
        assert_eq!(built.selection(), parse("run -p app -- 1").selection());
        assert_ne!(built.selection(), parse("build -p test").selection());
        assert_ne!(built.selection(), parse("alias -p app").selection());
    }
}
