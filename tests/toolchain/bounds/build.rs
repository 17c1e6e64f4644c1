fn main() {
    println!("cargo:rerun-if-changed=bugs.c");
    cc::Build::new()
        .file("bugs.c")
        .warnings(false)
        .compile("bugs");
}
