//! A linear overflow finds no safe object next to its buffer.

use std::hint::black_box;

fn main() {
    // Large enough to come from fresh memory, one after the other, in glibc.
    let mut buffer = black_box(vec![0u8; 4096]);
    let secret = black_box(vec![victim::PATTERN; 4096]);
    for index in 0..black_box(4096 + 256) {
        buggy::put(&mut buffer, index, 0x11);
    }
    victim::check(&secret)
}
