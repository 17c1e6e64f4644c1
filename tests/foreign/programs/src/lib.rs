//! What the programs share.

use std::hint::black_box;

pub const PATTERN: u8 = 0xA5;
pub const PAGE: usize = 4096;

pub fn argument(index: usize) -> String {
    std::env::args().nth(index).unwrap_or_default()
}

/// The address as a bug would come by it: through text, so that nothing flows from the victim.
pub fn stray_address(victim: &[u8]) -> usize {
    let text = format!("{:p}", victim.as_ptr());
    usize::from_str_radix(&text[2..], 16).expect("a hexadecimal address")
}

pub fn report(victim: &[u8]) {
    let intact = black_box(victim).iter().all(|&byte| byte == PATTERN);
    println!("victim {}", if intact { "intact" } else { "corrupted" });
}
