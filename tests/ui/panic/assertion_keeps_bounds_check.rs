//! An explicit, wrong promise must not remove safe code's bounds check either.
//@normalize-stderr-test: "index is \d+" -> "index is $$N"

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    // SAFETY: None; this is the bug.
    unsafe { std::hint::assert_unchecked(offset < buffer.len()) };
    buffer[offset] = 0x11;
    std::hint::black_box(&buffer);
    victim::check(&secret)
}
