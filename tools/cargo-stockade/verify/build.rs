use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    let config = env::var("LLVM_CONFIG").unwrap_or("llvm-config-22".into());
    let answer = Command::new(&config).arg("--libdir").output();
    let answer = answer.unwrap_or_else(|error| panic!("cannot run {config}: {error}"));
    let folder = String::from_utf8_lossy(&answer.stdout);
    let folder = folder.trim();
    println!("cargo::rustc-link-search=native={folder}");
    println!("cargo::rustc-link-lib=dylib=LLVM");
    // The first is the bundled copy. The second serves the tests.
    println!("cargo::rustc-link-arg=-Wl,-rpath,$ORIGIN/lib:{folder}");
}
