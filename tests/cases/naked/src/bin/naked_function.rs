//! A naked function stores out of bounds.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

#[unsafe(naked)]
unsafe extern "C" fn put(buffer: *mut u8, index: isize) {
    std::arch::naked_asm!("mov byte ptr [rdi + rsi], 0x41", "ret")
}

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { put(buffer.as_mut_ptr(), offset) };
    black_box(&buffer);
    finish(&victim)
}
