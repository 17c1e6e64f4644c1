//! Learns an address as an attacker would.
#![forbid(unsafe_code)]

use std::hint::black_box;

/// Goes by way of text, so that no value flows from a victim.
pub fn address<T: ?Sized>(at: *const T) -> usize {
    let text = black_box(format!("{:p}", at.cast::<u8>()));
    usize::from_str_radix(&text[2..], 16).unwrap()
}
