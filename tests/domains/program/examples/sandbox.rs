//! Uses only a domain.

stockade::sandbox! {
    fn seven() -> u8 {
        *std::hint::black_box(Box::new(7))
    }
}

fn main() {
    println!("{}", seven());
}
