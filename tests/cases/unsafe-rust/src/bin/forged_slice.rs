//! Unsafe code makes a slice; safe code and std do the writing.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    let target = buffer.as_mut_ptr().wrapping_offset(offset);
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    let slice = unsafe { std::slice::from_raw_parts_mut(target, 32) };
    black_box(slice).fill(0x11);
    black_box(&buffer);
    finish(&victim)
}
