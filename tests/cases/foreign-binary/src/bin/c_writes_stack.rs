//! C, called through a function pointer, writes to a safe local.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

extern "C" {
    fn put(buffer: *mut u8, offset: isize);
}

fn main() {
    let mut victim = [PATTERN; 64];
    black_box(&mut victim);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    let call: unsafe extern "C" fn(*mut u8, isize) = black_box(put);
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { call(buffer.as_mut_ptr(), offset) };
    finish(&victim)
}
