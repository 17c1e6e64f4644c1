//! Without optimisation, every value passes through a stack slot.
//@compile-flags: -Copt-level=0

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    *buggy::element(&mut buffer, offset) = 0x11; //~ ERROR: write
    victim::check(&secret)
}
