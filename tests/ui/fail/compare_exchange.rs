//! A compare-and-exchange is a write.

use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    // SAFETY: None; this is the bug.
    let atomic = unsafe { AtomicU8::from_ptr(buffer.as_mut_ptr().wrapping_add(offset)) };
    _ = atomic.compare_exchange(victim::PATTERN, 0x11, SeqCst, SeqCst); //~ ERROR: atomic
    victim::check(&secret)
}
