//! Exhausting a thread's stack with unsafe locals gives Rust's usual message, with the thread's name.

use std::hint::black_box;

fn descend(depth: usize) -> usize {
    let mut frame = [0; 4096];
    buggy::put(&mut frame, black_box(0), depth);
    if black_box(true) {
        descend(depth + 1) + black_box(&frame)[0]
    } else {
        0
    }
}

fn main() {
    let worker = std::thread::Builder::new().name("worker".into());
    worker.spawn(|| descend(0)).unwrap().join().unwrap();
}
