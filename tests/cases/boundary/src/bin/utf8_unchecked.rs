//! Invalid UTF-8 makes `String::pop` take the length below zero; safe indexing then passes.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

fn main() {
    let _before = black_box(vec![0u8; 3]);
    let input = black_box(if probe::benign() {
        b"abc".to_vec()
    } else {
        vec![0xbf; 3]
    });
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    let mut text = unsafe { String::from_utf8_unchecked(input) };
    black_box(&mut text).pop();
    let mut bytes = black_box(text).into_bytes();
    let victim = black_box(vec![PATTERN; 200]);
    let index = distance(bytes.as_ptr(), victim.as_ptr()) as usize;
    if let Some(byte) = black_box(&mut bytes[..]).get_mut(index) {
        *byte = 0x11;
    }
    finish(&victim)
}
