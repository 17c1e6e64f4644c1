//! The unsafe code is written in a dependency and compiled here, in a crate that has none.
//@error-in-other-file: auxiliary/buggy.rs
#![forbid(unsafe_code)]

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    buggy::put(&mut buffer, offset, 0x11);
    victim::check(&secret)
}
