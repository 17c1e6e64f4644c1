fn main() {
    println!("cargo:rerun-if-changed=coroutines.c");
    cc::Build::new().file("coroutines.c").compile("coroutines");
}
