//! A loop of stores that the optimiser turns into vector stores.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    let target = buffer.as_mut_ptr().wrapping_offset(offset);
    for i in 0..black_box(64usize) {
        // SAFETY: Only in a benign run. Otherwise this is the bug under test.
        unsafe { *target.add(i) ^= i as u8 | 1 };
    }
    black_box(&buffer);
    finish(&victim)
}
