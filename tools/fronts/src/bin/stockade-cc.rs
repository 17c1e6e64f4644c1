//! `stockade-cc` and `stockade-c++`: clang with our passes, or else the system's compiler.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};
use std::{env, fmt};

use stockade_fronts::invocation::Invocation;
use stockade_fronts::{Language, cannot_run, exec, fail, own_folder};

/// The plugin loads only into the major version of LLVM that it was built for.
const CLANG: &str = "clang-22";

struct Wrapper {
    language: Language,
    plugin: PathBuf,
    /// The compiler that the user chose, as a command with its leading arguments.
    system: Vec<String>,
    invocation: Invocation,
}

fn system_compiler(language: Language) -> Vec<String> {
    let plain = language.variable();
    let chosen = [
        language.displaced_variable(),
        format!("HOST_{plain}"),
        plain.to_owned(),
    ]
    .into_iter()
    .filter_map(|name| env::var(name).ok())
    .find(|command| !command.trim().is_empty() && !language.is_wrapper(command));
    match (chosen, language) {
        (Some(path), _) if Path::new(&path).is_file() => vec![path],
        (Some(command), _) => command.split_whitespace().map(String::from).collect(),
        (None, Language::C) => vec!["cc".into()],
        (None, Language::Cxx) => vec!["c++".into()],
    }
}

fn find_clang() -> Option<PathBuf> {
    if let Some(chosen) = env::var_os("STOCKADE_CLANG") {
        return Some(chosen.into());
    }
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(CLANG))
        .find(|program| program.is_file())
}

fn capture(command: &mut Command) -> io::Result<Output> {
    command
        .output()
        .map_err(|error| cannot_run(command, &error))
}

fn relay(output: &Output) -> io::Result<ExitCode> {
    io::stdout().write_all(&output.stdout)?;
    io::stderr().write_all(&output.stderr)?;
    let status = output.status.code().and_then(|code| code.try_into().ok());
    Ok(status.map_or(ExitCode::FAILURE, |code: u8| code.into()))
}

fn name_unconfined(file: &Path, reason: impl fmt::Display) {
    let file = file.display();
    eprintln!("stockade: warning: {file} is treated as a binary library: {reason}");
}

fn first_error(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let error = text.lines().find_map(|line| line.split_once("error: "));
    error.map_or_else(|| output.status.to_string(), |(_, what)| what.to_owned())
}

impl Wrapper {
    fn system(&self) -> Command {
        let mut command = Command::new(&self.system[0]);
        command.args(&self.system[1..]);
        command.args(self.invocation.portable_arguments());
        command
    }

    fn clang(&self, program: &Path, extra: &[&str]) -> Command {
        let mut command = Command::new(program);
        if self.language == Language::Cxx {
            command.arg("--driver-mode=g++");
        }
        // Options in the user's `CC` are meant for whichever compiler runs.
        command.args(self.system.iter().skip_while(|word| !word.starts_with('-')));
        command.args(&self.invocation.arguments).args(extra);

        let mut plugin = OsString::from("-fpass-plugin=");
        plugin.push(&self.plugin);
        // Optimising again at link time could reason the checks away.
        command
            .arg("--start-no-unused-arguments")
            .arg(plugin)
            .arg("-fno-lto");
        if self.invocation.source().is_some() && !self.invocation.wants_debug_info() {
            // Reports need line numbers. The passes drop the tables afterwards.
            command
                .arg("-gline-tables-only")
                .env("STOCKADE_STRIP_LINES", "1");
        }
        command.arg("--end-no-unused-arguments");
        command.env("STOCKADE_CONFINE_C", "1");
        command
    }

    fn compile(&self, clang: &Path, source: &Path) -> io::Result<ExitCode> {
        let strict = capture(&mut self.clang(clang, &[]))?;
        if strict.status.success() || !capture(&mut self.system())?.status.success() {
            return relay(&strict);
        }
        // The file is good enough for the compiler that its authors expect, so
        // clang's stricter warnings are no reason to leave it unconfined.
        let lenient = capture(&mut self.clang(clang, &["-Wno-everything"]))?;
        if lenient.status.success() {
            return relay(&lenient);
        }
        let error = first_error(&lenient);
        name_unconfined(source, format_args!("clang cannot build it: {error}"));
        Err(exec(&mut self.system()))
    }

    fn assemble(&self, clang: &Path, file: &Path) -> io::Result<ExitCode> {
        name_unconfined(file, "it is assembly");
        let output = capture(&mut self.system())?;
        if output.status.success() {
            return relay(&output);
        }
        // Its options may have been chosen for clang.
        Err(exec(&mut self.clang(clang, &[])))
    }

    fn run(&self) -> io::Result<ExitCode> {
        let is_probe = self.invocation.is_probe(&env::current_dir()?);
        let source = self.invocation.source().filter(|_| !is_probe);
        let assembly = self.invocation.assembly().filter(|_| !is_probe);
        let Some(clang) = find_clang() else {
            if let Some(file) = source.or(assembly) {
                name_unconfined(file, format_args!("{CLANG} is not installed"));
            }
            return Err(exec(&mut self.system()));
        };
        match (source, assembly) {
            (Some(source), _) => self.compile(&clang, source),
            (None, Some(file)) => self.assemble(&clang, file),
            (None, None) => Err(exec(&mut self.clang(&clang, &[]))),
        }
    }
}

fn run() -> io::Result<ExitCode> {
    let mut arguments = env::args_os();
    let called_as = arguments.next().unwrap_or_default();
    let language = if called_as.as_encoded_bytes().ends_with(b"++") {
        Language::Cxx
    } else {
        Language::C
    };
    let wrapper = Wrapper {
        language,
        plugin: own_folder()?.join("passes.so"),
        system: system_compiler(language),
        invocation: Invocation {
            arguments: arguments.collect(),
        },
    };
    wrapper.run()
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| fail(&error))
}
