//! The same C library, built from source the way most -sys crates do it.
fn main() {
    cc::Build::new()
        .file("../foreign-binary/buggy.c")
        .compile("buggy");
}
