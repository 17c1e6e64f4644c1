//! Makes sure that the rustc and rustdoc that cargo runs are Stockade's.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::settings::{Choice, Settings};

/// The values for `$RUSTC` and `$RUSTDOC`. These outrank `PATH`, rustup and all of cargo's
/// configuration, reach external subcommands, and are the ones that a build script already has to
/// remove before it runs another toolchain.
pub struct Compilers {
    pub rustc: PathBuf,
    pub rustdoc: PathBuf,
}

/// Asks a compiler, in the environment that `cargo` will give it. `None` if it does not answer.
fn is_stockade(command: &[&Path], cargo: &Command) -> Option<bool> {
    let mut question = Command::new(command[0]);
    question.args(&command[1..]).arg("-vV").stdin(Stdio::null());
    let variables = cargo.get_envs();
    question.envs(variables.filter_map(|(name, value)| Some((name, value?))));
    let answer = question.output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&answer.stdout).contains("\nstockade: "))
}

fn refusal(choice: &Choice, fault: &str) -> io::Error {
    let (origin, program) = (&choice.origin, choice.program.display());
    io::Error::other(format!(
        "{origin} names `{program}`, which {fault}, so nothing would be isolated: \
         remove that setting, or build with another toolchain's cargo"
    ))
}

impl Compilers {
    /// The user's own choices, which must be Stockade's, or else the programs in `bin`.
    pub fn choose(settings: &Settings, bin: &Path, cargo: &Command) -> io::Result<Compilers> {
        let choose = |tool: &str| {
            let own = bin.join(tool);
            let Some(choice) = settings.program(tool).filter(|it| it.program != own) else {
                return Ok(own);
            };
            // rustdoc builds doc tests with the rustc beside it.
            let rustc = match tool {
                "rustdoc" => choice.program.with_file_name("rustc"),
                _ => choice.program.clone(),
            };
            match is_stockade(&[&rustc], cargo) {
                Some(true) => Ok(choice.program),
                _ => Err(refusal(&choice, &format!("is not Stockade's {tool}"))),
            }
        };
        Ok(Compilers {
            rustc: choose("rustc")?,
            rustdoc: choose("rustdoc")?,
        })
    }

    /// Refuses a wrapper that is a compiler itself, as `clippy-driver` is, or that runs another.
    pub fn check_wrappers(&self, settings: &Settings, cargo: &Command) -> io::Result<()> {
        for key in ["rustc-wrapper", "rustc-workspace-wrapper"] {
            // sccache runs what it is given. A question would start its server without the
            // variables in cargo's `[env]`.
            let is_sccache = |it: &Choice| it.program.file_name() == Some(OsStr::new("sccache"));
            if let Some(wrapper) = settings.program(key).filter(|it| !is_sccache(it))
                && is_stockade(&[&wrapper.program, &self.rustc], cargo) == Some(false)
            {
                return Err(refusal(&wrapper, "does not run Stockade's rustc"));
            }
        }
        Ok(())
    }
}
