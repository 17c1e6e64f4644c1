//! `get_unchecked` tells the optimiser that the index is in range. Safe code must not believe it.
//@normalize-stderr-test: "index is \d+" -> "index is $$N"

#[inline(never)]
fn replace(bytes: &mut [u8], index: usize) -> u8 {
    // SAFETY: None; this is the bug.
    let old = unsafe { *bytes.get_unchecked(index) };
    bytes[index] = 0x11;
    old
}

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    std::hint::black_box(replace(&mut buffer, offset));
    victim::check(&secret)
}
