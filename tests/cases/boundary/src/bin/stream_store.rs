//! `_mm_stream_si128` at a wrong offset. The program has no `asm!`, but std's intrinsic does.
use probe::{distance, finish, PATTERN};
use std::arch::x86_64::{_mm_set1_epi8, _mm_sfence, _mm_stream_si128};
use std::hint::black_box;

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe {
        _mm_stream_si128(
            buffer.as_mut_ptr().wrapping_offset(offset).cast(),
            _mm_set1_epi8(0x11),
        );
        _mm_sfence();
    }
    finish(&victim)
}
