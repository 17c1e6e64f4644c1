//! C reads a safe object. Here "corrupted" means disclosed.
use probe::{distance, verdict, PATTERN};
use std::hint::black_box;

extern "C" {
    fn get(buffer: *const u8, offset: isize) -> u8;
}

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    let seen = unsafe { get(buffer.as_ptr(), offset) };
    verdict(victim.as_ptr(), seen != PATTERN)
}
