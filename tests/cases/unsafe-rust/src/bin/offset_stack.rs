//! A raw pointer to a stack array, moved by a global offset, lands on another local.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

static mut OFFSET: isize = 0;

fn main() {
    let mut victim = [PATTERN; 64];
    let mut buffer = [0u8; 64];
    black_box(&mut victim);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe {
        OFFSET = offset;
        buffer.as_mut_ptr().offset(black_box(OFFSET)).write(0x11);
    }
    black_box(&buffer);
    finish(&victim)
}
