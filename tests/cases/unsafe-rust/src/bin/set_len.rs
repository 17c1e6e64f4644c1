//! Unsafe code only changes a length; a safe callee then passes its bounds check.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

#[inline(never)]
#[expect(clippy::ptr_arg, reason = "the callee must load the length itself")]
fn put(vector: &mut Vec<u8>, index: usize) {
    vector[index] = 0x11;
}

fn main() {
    let mut victim = [PATTERN; 64];
    black_box(&mut victim);
    let mut buffer = black_box(vec![0u8; 64]);
    let index = distance(buffer.as_ptr(), victim.as_ptr()) as usize;
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { buffer.set_len(index.wrapping_add(1)) };
    put(black_box(&mut buffer), black_box(index));
    finish(&victim)
}
