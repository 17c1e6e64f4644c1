//! The pointer may be read wherever it goes, so its offset is refused at once.

use std::hint::black_box;

fn main() {
    let secret = victim::on_heap();
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let target = black_box(buffer.as_mut_ptr().wrapping_add(offset)); //~ ERROR: indexing
    // SAFETY: None; this is the bug.
    unsafe { *target = 0x11 };
    victim::check(&secret)
}
