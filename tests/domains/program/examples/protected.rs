//! Uses only `Protected`, although the crate has its default features.

fn main() {
    println!("{}", *stockade::Protected::new(Box::new(7)));
}
