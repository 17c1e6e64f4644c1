//! A masked store is a call of a target's intrinsic, not a `store`.

use std::arch::x86_64::{_mm_maskmoveu_si128, _mm_set1_epi8, _mm_sfence};

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let target = buffer.as_mut_ptr().wrapping_add(offset).cast();
    // SAFETY: None; this is the bug.
    unsafe {
        _mm_maskmoveu_si128(_mm_set1_epi8(0x11), _mm_set1_epi8(-1), target); //~ ERROR: 16 bytes
        _mm_sfence();
    }
    victim::check(&secret)
}
