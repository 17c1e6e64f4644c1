//! The user's policy: what `stockade.toml` says, with defaults for the rest.

mod parse;
mod size;

use std::path::Path;
use std::{fmt, fs, io};

use stockade_abi::Enumeration;
use stockade_abi::layout::DEFAULT_REGION_SIZE;
use stockade_abi::stamp::{self, Confinement, Ffi, Key, OnViolation};

pub const FILE_NAME: &str = "stockade.toml";
/// The only target for which programs can be isolated.
pub const TARGET: &str = "x86_64-unknown-linux-gnu";

#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub trusted: Vec<TrustedCrate>,
    /// Refuse to start where foreign code cannot be confined.
    pub require_ffi: bool,
    /// Libraries that may run unconfined without a warning.
    pub accept: Vec<String>,
    /// Log violations and carry on.
    pub audit: bool,
    pub confinement: Confinement,
    pub region_size: u64,
    /// `None` follows the size of each thread's own stack.
    pub stack_size: Option<u64>,
    /// `None` leaves the number of steps to the solver.
    pub budget: Option<u64>,
    /// The least percentage of heap allocation sites that must stay safe.
    pub min_safe_percent: u64,
    /// Cargo profiles that build without isolation.
    pub unisolated_profiles: Vec<String>,
    /// Targets other than [`TARGET`] that may be built for, without isolation.
    pub unisolated_targets: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TrustedCrate {
    /// Spelled as rustc does, with underscores.
    pub name: String,
    pub line: usize,
}

#[derive(Debug, PartialEq)]
pub struct Error {
    pub line: Option<usize>,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{FILE_NAME}:{line}: {}", self.message),
            None => write!(f, "{FILE_NAME}: {}", self.message),
        }
    }
}

impl std::error::Error for Error {}

impl Default for Policy {
    fn default() -> Self {
        Policy {
            trusted: Vec::new(),
            require_ffi: false,
            accept: Vec::new(),
            audit: false,
            confinement: Confinement::Check,
            region_size: DEFAULT_REGION_SIZE as u64,
            stack_size: None,
            budget: None,
            min_safe_percent: 0,
            unisolated_profiles: Vec::new(),
            unisolated_targets: Vec::new(),
        }
    }
}

impl Policy {
    /// Reads the policy file in `folder`, if there is one.
    pub fn load(folder: &Path) -> Result<Option<Policy>, Error> {
        let whole_file = |message| Error {
            line: None,
            message,
        };
        match fs::read(folder.join(FILE_NAME)) {
            Ok(bytes) => match String::from_utf8(bytes) {
                Ok(text) => Policy::parse(&text).map(Some),
                Err(_) => Err(whole_file("is not UTF-8; save it in that encoding".into())),
            },
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(whole_file(error.to_string())),
        }
    }

    pub fn parse(text: &str) -> Result<Policy, Error> {
        parse::policy(text.trim_start_matches('\u{feff}'))
    }

    /// Fails on a trusted crate that is not among `known`, as a typo would go unnoticed.
    pub fn check_crate_names(&self, known: &[String]) -> Result<(), Error> {
        let known: Vec<String> = known.iter().map(|name| crate_name(name)).collect();
        match self
            .trusted
            .iter()
            .find(|trusted| !known.contains(&trusted.name))
        {
            Some(TrustedCrate { name, line }) => Err(Error {
                line: Some(*line),
                message: format!("no crate is named `{name}`{}", suggestion(name, &known)),
            }),
            None => Ok(()),
        }
    }

    /// The setting, if any, that forbids building without protection.
    pub fn demand(&self) -> Option<&'static str> {
        if self.require_ffi {
            Some("`ffi = \"require\"`")
        } else {
            (self.min_safe_percent > 0).then_some("`min-safe-percent`")
        }
    }

    /// The setting, if any, that only an executable can satisfy.
    pub fn demand_on_process(&self) -> Option<&'static str> {
        match self.confinement {
            Confinement::Segue => Some("`confinement = \"segue\"`"),
            _ => self.demand().filter(|_| self.require_ffi),
        }
    }

    /// The lines that an isolated binary carries, for the runtime and for inspection.
    pub fn stamp(&self, toolchain: &str, is_library: bool) -> String {
        let mut lines = String::new();
        let mut add = |key, value: &dyn fmt::Display| {
            stamp::write_line(&mut lines, key, value).expect("writing to a string cannot fail");
        };
        let ffi = match self.require_ffi {
            true => Ffi::Require,
            false => Ffi::Warn,
        };
        let violation = match self.audit {
            true => OnViolation::Audit,
            false => OnViolation::Abort,
        };
        add(Key::RegionSize, &self.region_size);
        add(Key::StackSize, &self.stack_size.unwrap_or(0));
        add(Key::Ffi, &ffi.name());
        add(Key::Violation, &violation.name());
        if self.confinement != Confinement::Check {
            add(Key::Confinement, &self.confinement.name());
        }
        if is_library {
            add(Key::Library, &true);
        }
        for library in &self.accept {
            add(Key::Accept, library);
        }
        for trusted in &self.trusted {
            add(Key::Trusted, &trusted.name);
        }
        add(Key::Toolchain, &toolchain);
        lines
    }
}

/// The package names in the text of a `Cargo.lock`.
pub fn locked_packages(lock_file: &str) -> Vec<String> {
    let names = lock_file
        .lines()
        .filter_map(|line| line.strip_prefix("name = "));
    names
        .map(|name| name.trim().trim_matches('"').to_owned())
        .collect()
}

fn crate_name(package: &str) -> String {
    package.replace('-', "_")
}

fn suggestion(typed: &str, candidates: &[impl AsRef<str>]) -> String {
    let scored = candidates
        .iter()
        .map(|name| (strsim::jaro(typed, name.as_ref()), name.as_ref()));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, name)) if likeness > 0.7 => format!("; did you mean `{name}`?"),
        _ => String::new(),
    }
}
