//! Builds a static library of which one file gets checks, and a shared library that gets none.

use std::env;
use std::process::Command;

fn run(program: &str, arguments: &[&str]) {
    let mut command = Command::new(program);
    command
        .args(arguments)
        .current_dir(env::var("OUT_DIR").unwrap());
    assert!(command.status().unwrap().success());
}

fn main() {
    let out = env::var("OUT_DIR").unwrap();
    let source = |name| format!("{}/c/{name}.c", env!("CARGO_MANIFEST_DIR"));
    let checking = env::var("CC_x86_64_unknown_linux_gnu").unwrap_or("cc".into());
    run(
        &checking,
        &["-c", "-fPIC", &source("checked"), "-o", "checked.o"],
    );
    run("cc", &["-c", "-fPIC", &source("member")]);
    run("ar", &["rcs", "libmixed.a", "checked.o", "member.o"]);
    run(
        "cc",
        &["-shared", "-fPIC", &source("shared"), "-o", "libshared.so"],
    );
    println!("cargo::rerun-if-changed=c");
    println!("cargo::rustc-link-search=native={out}");
    println!("cargo::rustc-link-lib=static=mixed");
    println!("cargo::rustc-link-lib=dylib=shared");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{out}");
}
