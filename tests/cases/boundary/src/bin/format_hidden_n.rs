//! glibc ends a conversion at an unknown letter, so this format has a `%n`.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

extern "C" {
    fn log_line(format: *const std::ffi::c_char, argument: *mut u8);
}

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    let format = std::ffi::CString::new(black_box("ab%$%n")).unwrap();
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { log_line(format.as_ptr(), buffer.as_mut_ptr().wrapping_offset(offset)) };
    black_box(&buffer);
    finish(&victim)
}
