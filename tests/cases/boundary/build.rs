fn main() {
    println!("cargo:rerun-if-changed=buggy.c");
    cc::Build::new()
        .file("buggy.c")
        .warnings(false)
        .compile("buggy");
}
