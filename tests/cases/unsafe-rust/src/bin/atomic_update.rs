//! An atomic read-modify-write through a forged reference.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    let target = buffer.as_mut_ptr().wrapping_offset(offset);
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    let atomic = unsafe { std::sync::atomic::AtomicU8::from_ptr(target) };
    atomic.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
    black_box(&buffer);
    finish(&victim)
}
