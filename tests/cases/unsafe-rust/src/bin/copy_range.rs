//! A copy of a length known only at run time.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    let source = black_box([0x11u8; 32]);
    let target = buffer.as_mut_ptr().wrapping_offset(offset);
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { std::ptr::copy_nonoverlapping(source.as_ptr(), target, black_box(32)) };
    black_box(&buffer);
    finish(&victim)
}
