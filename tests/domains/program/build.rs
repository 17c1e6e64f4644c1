//! Builds a binary library, which the toolchain cannot instrument.

use std::env;
use std::process::Command;

fn main() {
    let out = env::var("OUT_DIR").unwrap();
    let status = Command::new("gcc")
        .args([
            "-O1",
            "-shared",
            "-fPIC",
            "-fstack-protector-all",
            "-U_FORTIFY_SOURCE",
        ])
        .args([
            "-Wl,-z,lazy",
            "c/careless.c",
            "-o",
            &format!("{out}/libcareless.so"),
        ])
        .status();
    assert!(status.unwrap().success());
    println!("cargo::rerun-if-changed=c");
    println!("cargo::rustc-link-search={out}");
    println!("cargo::rustc-link-lib=careless");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{out}");
}
