//! Does not use the crate.

fn main() {
    println!("{}", std::hint::black_box(Box::new(7)));
}
