//! A panic unwinds through frames that have a part in the stack's mirror, and their destructors
//! still see it.

use std::hint::black_box;

struct Frame([u8; 16]);

impl Drop for Frame {
    fn drop(&mut self) {
        println!("leaving {}", self.0[3]);
    }
}

fn descend(depth: u8) {
    let mut frame = Frame([0; 16]);
    buggy::put(&mut frame.0, black_box(3), depth);
    assert!(depth < 3, "too deep");
    descend(depth + 1);
}

fn main() {
    descend(1);
}
