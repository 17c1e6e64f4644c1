//! Where the rest of the toolchain is, relative to this executable.

use std::path::PathBuf;
use std::{env, fs};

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
    // GNU ld looks for the runtime's needs only in the libraries that follow it.
    let rest = listed.lines().chain(["-lgcc_s", "-lc"]).map(String::from);
    [runtime].into_iter().chain(rest).collect()
}
