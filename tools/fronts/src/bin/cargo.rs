//! `bin/cargo`: runs the released cargo with our wrapper as the C and C++ compiler.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, io};

use stockade_fronts::{Language, exec, fail, own_folder};

fn choose_compiler(cargo: &mut Command, language: Language, private: &Path) {
    let variables = language.target_variables();
    let users_own = variables
        .iter()
        .filter_map(|name| env::var(name).ok())
        .find(|command| !language.is_wrapper(command));
    if let Some(command) = users_own {
        cargo.env(language.displaced_variable(), command);
    }
    for name in variables {
        cargo.env(name, private.join(language.wrapper_name()));
    }
}

/// Lets cargo find the toolchain's other programs. Under rustup its proxies stay
/// first, so that a build script can still ask for another toolchain.
fn search_path(bin: &Path) -> io::Result<OsString> {
    let mut folders: Vec<PathBuf> = env::var_os("PATH")
        .map(|path| env::split_paths(&path).collect())
        .unwrap_or_default();
    let under_rustup = env::var_os("RUSTUP_TOOLCHAIN").is_some();
    folders.insert(if under_rustup { folders.len() } else { 0 }, bin.to_owned());
    env::join_paths(folders).map_err(io::Error::other)
}

/// Where cargo will start looking for the workspace.
fn package_folder(arguments: &[OsString]) -> io::Result<PathBuf> {
    let mut words = arguments.iter().take_while(|word| *word != "--");
    let mut named = PathBuf::new();
    while let Some(word) = words.next() {
        let word = word.to_string_lossy();
        match word.split_once('=') {
            Some(("--manifest-path" | "--path", value)) => named = value.into(),
            None if word == "--manifest-path" || word == "--path" => {
                named = words.next().map(PathBuf::from).unwrap_or_default();
            }
            _ => {}
        }
    }
    env::current_dir()?.join(named).canonicalize()
}

/// Cargo cannot watch a file that does not exist yet, but rustc tells it to watch
/// this variable, which changes when a policy file appears.
fn announce_policy(cargo: &mut Command, arguments: &[OsString]) {
    const VARIABLE: &str = "STOCKADE_POLICY_FILE";
    let folder = package_folder(arguments).unwrap_or_default();
    let files = folder.ancestors().map(|above| above.join("stockade.toml"));
    match env::join_paths(files.filter(|file| file.is_file())) {
        Ok(found) if !found.is_empty() => cargo.env(VARIABLE, found),
        _ => cargo.env_remove(VARIABLE),
    };
}

fn run() -> io::Result<Infallible> {
    let bin = own_folder()?;
    let private = bin.with_file_name("lib/stockade");
    let mut cargo = Command::new(private.join("cargo"));
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    cargo.args(&arguments);
    announce_policy(&mut cargo, &arguments);
    cargo.env("PATH", search_path(&bin)?);
    for language in [Language::C, Language::Cxx] {
        choose_compiler(&mut cargo, language, &private);
    }
    Err(exec(&mut cargo))
}

fn main() -> ExitCode {
    let Err(error) = run();
    fail(&error)
}
