//! Aims a bug at an object without handing the object over, and reports whether it was hit.
#![forbid(unsafe_code)]

use std::hint::black_box;

pub const PATTERN: u8 = 0xA5;
pub const SIZE: usize = 64;

pub fn on_heap() -> Vec<u8> {
    black_box(vec![PATTERN; SIZE])
}

/// Goes by way of text, as an attacker's knowledge would, so that no pointer flows.
pub fn address<T>(pointer: *const T) -> usize {
    usize::from_str_radix(&format!("{pointer:p}")[2..], 16).unwrap()
}

/// The offset in bytes that leads from `buffer` to `victim`.
pub fn distance<T, U>(buffer: *const T, victim: *const U) -> usize {
    address(victim).wrapping_sub(address(buffer))
}

/// Exits without running destructors, which a corrupted heap might not survive.
pub fn check(victim: &[u8]) -> ! {
    if black_box(victim).iter().all(|&byte| byte == PATTERN) {
        std::process::exit(0)
    }
    println!("victim corrupted");
    std::process::exit(3)
}
