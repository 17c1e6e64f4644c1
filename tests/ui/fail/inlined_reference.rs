//! MIR inlining leaves only a reference behind, and safe code writes through it.
#![forbid(unsafe_code)]

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    *buggy::element(&mut buffer, offset) = 0x11; //~ ERROR: write
    victim::check(&secret)
}
