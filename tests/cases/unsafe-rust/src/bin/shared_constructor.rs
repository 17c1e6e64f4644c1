//! Victim and buffer come from one function and grow through the same std code, so only a
//! context-sensitive classification tells them apart.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

#[inline(never)]
fn filled(byte: u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    for _ in 0..black_box(200) {
        bytes.push(byte);
    }
    bytes
}

fn main() {
    let victim = filled(PATTERN);
    let mut buffer = filled(0);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { *buffer.as_mut_ptr().offset(offset) = 0x11 };
    black_box(&buffer);
    finish(&victim)
}
