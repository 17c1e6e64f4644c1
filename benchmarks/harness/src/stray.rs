//! A write that misses its buffer.

use std::hint::black_box;
use std::process;

const PATTERN: u8 = 0xA5;
const SIZE: usize = 64;

/// Goes by way of text, so that no pointer flows from the victim to the bug.
fn address(bytes: &[u8]) -> usize {
    let text = format!("{:p}", bytes.as_ptr());
    usize::from_str_radix(&text[2..], 16).expect("a pointer is printed in hexadecimal")
}

/// It aims at a safe object, or just past the buffer. AddressSanitizer notices only the second.
pub fn run(write: impl FnOnce(*mut u8), is_adjacent: bool) -> ! {
    let victim = black_box(vec![PATTERN; SIZE]);
    let mut buffer = black_box(vec![0; SIZE]);
    let distance = match is_adjacent {
        true => SIZE,
        false => address(&victim).wrapping_sub(address(&buffer)),
    };
    write(buffer.as_mut_ptr().wrapping_add(distance));
    let is_intact = black_box(&victim).iter().all(|&byte| byte == PATTERN);
    println!("victim {}", if is_intact { "intact" } else { "corrupted" });
    process::exit(0)
}
