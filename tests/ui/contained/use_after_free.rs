//! A block that unsafe code can still write is never reused for a safe object.

use std::hint::black_box;

fn main() {
    let mut buffer = black_box(vec![0u8; victim::SIZE]);
    let stale = buffer.as_mut_ptr();
    drop(buffer);
    let secret = victim::on_heap();
    // SAFETY: None; this is the bug.
    unsafe { stale.add(32).write_volatile(0x11) };
    victim::check(&secret)
}
