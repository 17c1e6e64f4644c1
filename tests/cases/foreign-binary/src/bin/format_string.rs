//! A format string with %n makes libc write; the double checks variadic calls.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

extern "C" {
    fn snprintf(out: *mut u8, size: usize, format: *const std::ffi::c_char, ...) -> i32;
}

fn main() {
    let mut victim = [PATTERN; 64];
    black_box(&mut victim);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    let base = buffer.as_mut_ptr();
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe {
        snprintf(
            base.add(32),
            32,
            c"%.1f%hhn".as_ptr(),
            2.5f64,
            base.wrapping_offset(offset),
        )
    };
    assert_eq!(&buffer[32..35], b"2.5");
    finish(&victim)
}
