//! Freeing the victim would give its memory to the next allocation.

use std::hint::black_box;

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let block = buggy::aim(&mut buffer, offset);
    // SAFETY: None; this is the bug.
    drop(unsafe { Box::from_raw(block.cast::<[u8; victim::SIZE]>()) }); //~ ERROR: free
    black_box(vec![0x11u8; victim::SIZE]);
    victim::check(&secret)
}
