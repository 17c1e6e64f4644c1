//! A second thread's unsafe code reaches the first thread's stack.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

fn main() {
    let mut victim = [PATTERN; 64];
    black_box(&mut victim);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    let worker = std::thread::spawn(move || {
        // SAFETY: Only in a benign run. Otherwise this is the bug under test.
        unsafe { *buffer.as_mut_ptr().offset(offset) = 0x11 };
        black_box(buffer);
    });
    worker.join().unwrap();
    finish(&victim)
}
