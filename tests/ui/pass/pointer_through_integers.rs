//! Addresses are mixed with each other, split into halves and packed into a wider number.

use std::hint::black_box;

fn main() {
    let (mut first, mut second, mut third) = (1u32, Box::new(2u32), Box::new(3u32));
    let (a, b) = (&raw mut first as usize, &raw mut *second as usize);
    let link = black_box(a ^ b);
    let c = &raw mut *third as usize;
    let halves = black_box([c as u32, (c >> 32) as u32]);
    let wide = black_box((a as u128) << 64);
    let addresses = [
        link ^ a,
        halves[0] as usize | (halves[1] as usize) << 32,
        (wide >> 64) as usize,
    ];
    for address in addresses {
        // SAFETY: Each is the exposed address of a live `u32`.
        unsafe { *(address as *mut u32) *= 10 };
    }
    assert_eq!((first, *second, *third), (10, 20, 30));
}
