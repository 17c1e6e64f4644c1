//! The pointer is rebuilt from an integer.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    let address = black_box((buffer.as_mut_ptr() as usize).wrapping_add_signed(offset));
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { (address as *mut u8).write_volatile(0x11) };
    black_box(&buffer);
    finish(&victim)
}
