//! The store is inside one of std's SIMD intrinsics.

use std::arch::x86_64::{_mm_set1_epi8, _mm_storeu_si128};

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let target = buffer.as_mut_ptr().wrapping_add(offset).cast();
    // SAFETY: None; this is the bug.
    unsafe { _mm_storeu_si128(target, _mm_set1_epi8(0x11)) }; //~ ERROR: 16 bytes
    victim::check(&secret)
}
