//! Invalid UTF-8 that was put in through `as_mut_vec` makes `pop` take the length below zero.

use std::hint::black_box;

fn main() {
    let _before = black_box(vec![0u8; 3]);
    let mut text = black_box(String::with_capacity(3));
    // SAFETY: None; these bytes only continue a character.
    unsafe { text.as_mut_vec() }.extend(black_box([0xbf; 3]));
    black_box(&mut text).pop();
    let (mut bytes, secret) = (black_box(text).into_bytes(), victim::on_heap());
    let index = victim::distance(bytes.as_ptr(), secret.as_ptr());
    black_box(&mut bytes[..])[index] = 0x11; //~ ERROR: write
    victim::check(&secret)
}
