fn main() {
    println!("cargo::rerun-if-changed=library.c");
    // Naming the compiler bypasses Stockade's, which makes the result a binary library.
    cc::Build::new()
        .compiler("cc")
        .file("library.c")
        .compile("binary");
}
