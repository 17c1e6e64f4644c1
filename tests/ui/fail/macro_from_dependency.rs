//! The unsafe block comes from another crate's macro.

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    buggy::put!(buffer, offset); //~ ERROR: write
    victim::check(&secret)
}
