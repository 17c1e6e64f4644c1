//! A `socklen_t` that wrapped would pass for a negative `int`, and so for no write at all.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

extern "C" {
    fn append_address(buffer: *mut u8, size: isize, used: isize);
}

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { append_address(buffer.as_mut_ptr(), 64, offset) };
    black_box(&buffer);
    finish(&victim)
}
