//! As shared_constructor, with the allocation behind a virtual call.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

trait Source {
    fn filled(&self, byte: u8) -> Vec<u8>;
}

struct Sized64;

impl Source for Sized64 {
    fn filled(&self, byte: u8) -> Vec<u8> {
        vec![byte; 64]
    }
}

fn main() {
    let source: &dyn Source = black_box(&Sized64);
    let victim = source.filled(PATTERN);
    let mut buffer = source.filled(1);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { *buffer.as_mut_ptr().offset(offset) = 0x11 };
    black_box(&buffer);
    finish(&victim)
}
