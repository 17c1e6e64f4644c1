fn main() {
    println!("cargo::rerun-if-changed=src/careless.c");
    cc::Build::new()
        .file("src/careless.c")
        .compile("careless_c");
}
