//! C writes after a Rust callback has returned to it.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

extern "C" {
    fn put_after(callback: extern "C" fn(), buffer: *mut u8, offset: isize);
}

extern "C" fn callback() {
    black_box(format!("{:?}", std::thread::current().id()));
}

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { put_after(callback, buffer.as_mut_ptr(), offset) };
    finish(&victim)
}
