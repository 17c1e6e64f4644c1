//! The unsafe block is in a closure that is called through a trait object.
//@error-in-other-file: auxiliary/buggy.rs
#![forbid(unsafe_code)]

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    std::hint::black_box(buggy::putter(offset))(&mut buffer);
    victim::check(&secret)
}
