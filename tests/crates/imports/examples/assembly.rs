//! A store that the program's author wrote in assembly cannot be confined. One that std wrote is.

use std::arch::asm;
use std::arch::x86_64::{_mm_sfence, _mm_stream_si32};

fn main() {
    let mut number = 0;
    // SAFETY: `number` is live, and the fence comes before it is read.
    unsafe {
        _mm_stream_si32(&mut number, 16);
        _mm_sfence();
        asm!("inc dword ptr [{}]", in(reg) &raw mut number);
    }
    println!("{number}");
}
