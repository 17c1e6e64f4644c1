//! `get_unchecked_mut` promises the optimiser that the index is in bounds, which proves nothing.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = [0u8; 64];
    let index = distance(buffer.as_ptr(), victim.as_ptr()) as usize;
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { *buffer.get_unchecked_mut(index) = 0x11 };
    black_box(&buffer);
    finish(&victim)
}
