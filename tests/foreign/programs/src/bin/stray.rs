//! Is linked against a library that contains a stray `wrpkru` and a stray `xrstor`.

#[link(name = "stray")]
unsafe extern "C" {
    safe fn hides_wrpkru() -> i32;
}

fn main() {
    println!("started");
    if foreign::argument(1) != "idle" {
        assert_eq!(hides_wrpkru(), hides_wrpkru());
    }
    println!("ok");
}
