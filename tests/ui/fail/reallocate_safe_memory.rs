//! Growing a forged vector would move the victim and free its memory.
//@error-in-other-file: free of

use std::hint::black_box;

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let block = buggy::aim(&mut buffer, offset);
    // SAFETY: None; this is the bug.
    let mut forged = unsafe { Vec::from_raw_parts(block, 0, victim::SIZE) };
    forged.reserve(1 << 20);
    black_box((forged, vec![0x11u8; victim::SIZE]));
    victim::check(&secret)
}
