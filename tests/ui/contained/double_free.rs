//! The second free would release the safe object that took the block's place.

use std::hint::black_box;

fn main() {
    let block = black_box(Box::into_raw(Box::new([0u8; victim::SIZE])));
    // SAFETY: The block came from a `Box`.
    drop(unsafe { Box::from_raw(block) });
    let secret = victim::on_heap();
    // SAFETY: None; this is the bug.
    drop(unsafe { Box::from_raw(block) });
    std::mem::forget(black_box(vec![0x11u8; victim::SIZE]));
    victim::check(&secret)
}
