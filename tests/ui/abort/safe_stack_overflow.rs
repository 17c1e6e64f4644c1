//! Exhausting the ordinary stack gives Rust's usual message.

use std::hint::black_box;

fn descend(depth: usize) -> usize {
    let frame = black_box([depth; 64]);
    if black_box(true) {
        descend(depth + 1) + black_box(&frame)[0]
    } else {
        0
    }
}

fn main() {
    descend(0);
}
