//! std implements this store with inline assembly, which cannot be confined.

use std::arch::x86_64::{_mm_sfence, _mm_stream_si32};

fn main() {
    let mut number = 0;
    // SAFETY: `number` is live, and the fence comes before it is read.
    unsafe {
        _mm_stream_si32(&mut number, 17);
        _mm_sfence();
    }
    println!("{number}");
}
