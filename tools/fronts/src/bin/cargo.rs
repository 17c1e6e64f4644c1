//! `bin/cargo`: runs the released cargo with our rustc, and our wrapper for C and C++.

use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, io};

use stockade_abi::variable;
use stockade_fronts::cargo_line::CargoLine;
use stockade_fronts::compilers::Compilers;
use stockade_fronts::settings::Settings;
use stockade_fronts::{Language, exec, fail, own_folder};
use stockade_policy::{FILE_NAME, Policy};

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

/// Lets cargo find the toolchain's other programs. Under rustup its proxies stay first, so that a
/// build script can still ask for another toolchain, and they lead here unless it does.
fn expose_toolchain(cargo: &mut Command, bin: &Path) -> io::Result<()> {
    const VARIABLE: &str = "RUSTUP_TOOLCHAIN";
    let mut folders: Vec<PathBuf> = env::var_os("PATH")
        .map(|path| env::split_paths(&path).collect())
        .unwrap_or_default();
    if env::var_os(VARIABLE).is_some() {
        folders.push(bin.to_owned());
        cargo.env(VARIABLE, bin.parent().unwrap_or(bin));
    } else {
        folders.insert(0, bin.to_owned());
    }
    cargo.env("PATH", env::join_paths(folders).map_err(io::Error::other)?);
    Ok(())
}

/// Cargo cannot watch a file that does not exist yet, but rustc tells it to watch
/// this variable, which changes when a policy file appears.
fn announce_policy(cargo: &mut Command, folder: &Path) {
    const VARIABLE: &str = "STOCKADE_POLICY_FILE";
    let files = folder.ancestors().map(|above| above.join(FILE_NAME));
    match env::join_paths(files.filter(|file| file.is_file())) {
        Ok(found) if !found.is_empty() => cargo.env(VARIABLE, found),
        _ => cargo.env_remove(VARIABLE),
    };
}

/// The settings that concern every crate. A mistake in the file is left for rustc.
fn announce_settings(cargo: &mut Command, folder: &Path) {
    let policies = folder.ancestors().flat_map(Policy::load).flatten();
    let targets = policies.flat_map(|it| it.unisolated_targets);
    cargo.env(
        variable!(unisolated_targets),
        Vec::from_iter(targets).join(" "),
    );
}

/// Cargo reuses a library that it built as a dependency when the library itself is asked for.
/// Only the second is isolated, so rustc tells cargo to watch this variable.
fn announce_selection(cargo: &mut Command, line: &CargoLine, folder: &Path) {
    let mut hasher = DefaultHasher::new();
    (folder, line.selection()).hash(&mut hasher);
    cargo.env("STOCKADE_SELECTION", format!("{:x}", hasher.finish()));
}

fn run() -> io::Result<Infallible> {
    let bin = own_folder()?;
    let private = bin.with_file_name("lib/stockade");
    let released = private.join("cargo");
    let line = CargoLine::new(env::args_os().skip(1));
    let mut cargo = Command::new(&released);
    cargo.args(env::args_os().skip(1));
    let folder = line.package_folder().unwrap_or_default();
    announce_policy(&mut cargo, &folder);
    announce_settings(&mut cargo, &folder);
    announce_selection(&mut cargo, &line, &folder);
    expose_toolchain(&mut cargo, &bin)?;

    let settings = Settings::ask(&released, &line)?;
    let compilers = Compilers::choose(&settings, &bin, &cargo)?;
    if line.may_link() {
        compilers.check_wrappers(&settings, &cargo)?;
    }
    cargo.env("RUSTC", compilers.rustc);
    cargo.env("RUSTDOC", compilers.rustdoc);
    for language in [Language::C, Language::Cxx] {
        choose_compiler(&mut cargo, language, &private);
    }
    Err(exec(&mut cargo))
}

fn main() -> ExitCode {
    let Err(error) = run();
    fail(&error)
}
