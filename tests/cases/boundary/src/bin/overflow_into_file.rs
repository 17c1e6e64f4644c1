//! An overflow within the unsafe heap changes a `FILE`, and `fputs` follows its pointer.
use probe::{benign, distance, finish, PATTERN};
use std::hint::black_box;

extern "C" {
    fn overflow_into_file(value: *mut u8, buggy: i32);
}

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe {
        overflow_into_file(
            buffer.as_mut_ptr().wrapping_offset(offset),
            !benign() as i32,
        )
    };
    black_box(&buffer);
    finish(&victim)
}
