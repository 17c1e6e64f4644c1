//! Builds one small library in each of the ways that -sys crates do.

fn main() {
    cc::Build::new().file("c/plain.c").compile("plain");
    cc::Build::new()
        .file("c/unoptimised.c")
        .opt_level(0)
        .compile("unoptimised");
    cc::Build::new()
        .file("c/warns.c")
        .warnings_into_errors(true)
        .compile("warns");
    cc::Build::new()
        .file("c/classes.cpp")
        .cpp(true)
        .compile("classes");
    cc::Build::new()
        .files(["c/gcc_only.c", "c/assembly.S"])
        .compile("fallback");

    let installed = cmake::build("c/with-cmake");
    println!(
        "cargo::rustc-link-search={}",
        installed.join("lib").display()
    );
    println!("cargo::rustc-link-lib=static=with_cmake");
}
