//! The whole-program step makes one product, but cargo asks for all of a package's crate types at
//! once. So each isolated type beside others gets a compilation of its own.

use std::process::{Command, ExitCode};
use std::{env, io};

use rustc_session::config::{CrateType, ErrorOutputType, Options, OutputType, OutputTypes};
use rustc_session::lint::Level;

use super::library::is_isolable;

/// Names the one type that a further compilation is to make.
const TYPE_VARIABLE: &str = "STOCKADE_CRATE_TYPE";

/// The types that are left to further compilations.
#[derive(Default)]
pub struct Remainder {
    types: Vec<CrateType>,
    pub error_format: ErrorOutputType,
}

/// Narrows `types` to those that this compilation makes.
pub fn divide(opts: &mut Options, types: &mut Vec<CrateType>, isolates: bool) -> Remainder {
    let mut left = Vec::new();
    if let Ok(wanted) = env::var(TYPE_VARIABLE) {
        types.retain(|kind| kind.to_string() == wanted);
        // The first compilation has seen to all the rest.
        opts.output_types = OutputTypes::new(&[(OutputType::Exe, None)]);
        opts.incremental = None;
        opts.lint_opts.push(("warnings".into(), Level::Allow));
    } else if isolates {
        left.extend(types.extract_if(.., |kind| is_isolable(kind)));
        if types.is_empty() {
            types.extend(left.pop());
        }
    }
    opts.crate_types.clone_from(types);
    Remainder {
        types: left,
        error_format: opts.error_format,
    }
}

impl Remainder {
    pub fn compile(self) -> io::Result<ExitCode> {
        for kind in self.types {
            let mut compiler = Command::new(env::current_exe()?);
            compiler.args(env::args_os().skip(1));
            if !compiler
                .env(TYPE_VARIABLE, kind.to_string())
                .status()?
                .success()
            {
                return Ok(ExitCode::FAILURE);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
