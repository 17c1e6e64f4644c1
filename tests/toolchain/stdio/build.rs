fn main() {
    println!("cargo:rerun-if-changed=c");
    cc::Build::new()
        .files(["c/bugs.c", "c/correct.c"])
        .warnings(false)
        .compile("scenarios");
}
