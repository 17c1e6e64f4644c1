//! Where the rest of the toolchain is, relative to this executable.

use std::path::PathBuf;
use std::{env, fs};

/// Where in `lib/stockade` the runtime for libraries is, and the name of its archive.
pub const LIBRARY_FOLDER: &str = "library";
pub const LIBRARY_RUNTIME: &str = "libstockade_runtime.a";
/// GNU ld looks for the runtime's needs only in the libraries that follow it.
const NEEDED: [&str; 2] = ["-lgcc_s", "-lc"];

/// The path of `name` in `lib/stockade`.
pub fn file(name: &str) -> PathBuf {
    let mut root = env::current_exe().expect("the compiler cannot find its own executable");
    root.pop();
    root.pop();
    root.join("lib/stockade").join(name)
}

/// A hash of every part of the toolchain that affects the code it generates.
pub fn build_id() -> String {
    fs::read_to_string(file("build-id")).map_or("unknown".into(), |id| id.trim().into())
}

/// What an isolated executable adds to the linker's command line.
pub fn link_args() -> Vec<String> {
    let listed = fs::read_to_string(file("link-args")).unwrap_or_default();
    let runtime = file("runtime.o").display().to_string();
    let rest = listed.lines().chain(NEEDED).map(String::from);
    [runtime].into_iter().chain(rest).collect()
}

/// The same for an isolated `cdylib`.
pub fn library_link_args() -> Vec<String> {
    let runtime = file(LIBRARY_FOLDER)
        .join(LIBRARY_RUNTIME)
        .display()
        .to_string();
    [runtime]
        .into_iter()
        .chain(NEEDED.map(String::from))
        .collect()
}
