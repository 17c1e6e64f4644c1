//! std sets the bit with inline assembly, and its number reaches any distance.

use std::arch::x86_64::_bittestandset64;
use std::hint::black_box;

fn main() {
    let secret = victim::on_heap();
    let mut bits = black_box(vec![0i64; 8]);
    let number = 8 * victim::distance(bits.as_ptr(), secret.as_ptr()) as i64 + 1;
    // SAFETY: None; the number is not checked.
    unsafe { _bittestandset64(bits.as_mut_ptr(), number) }; //~ ERROR: write
    victim::check(&secret)
}
