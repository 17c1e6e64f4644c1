//! Builds the libraries with gcc, as a vendor would: the toolchain sees only machine code.

use std::process::Command;

const LIBRARIES: [(&str, &[&str]); 7] = [
    ("buggy", &["c/buggy.c"]),
    ("control", &["c/control.c"]),
    ("exceptions", &["c/exceptions.cpp", "-lstdc++"]),
    ("image", &["c/image.c", "-lpng"]),
    ("pool", &["c/pool.c"]),
    ("state", &["c/state.c", "-Wl,-z,initfirst"]),
    ("stray", &["c/stray.c"]),
];

fn main() {
    let out = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    for (name, inputs) in LIBRARIES {
        let status = Command::new("gcc")
            .args(["-O1", "-shared", "-fPIC", "-pthread", "-fexceptions"])
            .args(["-D_GNU_SOURCE", "-o", &format!("{out}/lib{name}.so")])
            .args(inputs)
            .status();
        assert!(status.is_ok_and(|status| status.success()), "{name}");
    }
    println!("cargo:rerun-if-changed=c");
    println!("cargo:rustc-link-search={out}");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{out}");
}
