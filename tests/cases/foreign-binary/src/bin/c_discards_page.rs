//! C has the kernel zero a page of a safe object, which no protection key prevents.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

extern "C" {
    fn discard_page(buffer: *mut u8, offset: isize);
}

fn main() {
    let victim = black_box(vec![PATTERN; 16384]);
    let mut buffer = black_box(vec![0u8; 16384]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { discard_page(buffer.as_mut_ptr(), offset) };
    finish(&victim)
}
