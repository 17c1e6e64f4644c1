//! Stands in for a vendor's shared object: the toolchain sees only machine code.
use std::process::Command;

fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    let library = format!("{out}/libordinary.so");
    let flags = [
        "-O1",
        "-shared",
        "-fPIC",
        "-pthread",
        "-fexceptions",
        "ordinary.c",
        "-o",
        &library,
    ];
    assert!(Command::new("/usr/bin/gcc")
        .args(flags)
        .status()
        .unwrap()
        .success());
    println!("cargo:rerun-if-changed=ordinary.c");
    println!("cargo:rustc-link-search={out}");
    println!("cargo:rustc-link-lib=ordinary");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{out}");
}
