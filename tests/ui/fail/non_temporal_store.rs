//! std implements this intrinsic with inline assembly.

use std::arch::x86_64::{_mm_sfence, _mm_stream_si32};

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let target = buffer.as_mut_ptr().wrapping_add(offset).cast();
    // SAFETY: None; this is the bug.
    unsafe {
        _mm_stream_si32(target, 0x11); //~ ERROR: write
        _mm_sfence();
    }
    victim::check(&secret)
}
