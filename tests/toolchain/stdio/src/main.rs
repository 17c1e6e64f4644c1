//! Runs the scenario that its argument names: a correct use of libc, or a bug aimed at a victim.

use std::ffi::{CString, c_char, c_int};
use std::hint::black_box;

/// The zeros can pass for an open lock.
const PATTERN: [u8; 512] = {
    let mut bytes = [0xa5; 512];
    (bytes[260], bytes[261], bytes[262], bytes[263]) = (0, 0, 0, 0);
    bytes
};

unsafe extern "C" {
    fn run_bug(name: *const c_char, address: *const c_char) -> bool;
    fn run_correct(name: *const c_char) -> bool;
    fn snprintf(buffer: *mut u8, size: usize, format: *const c_char, ...) -> c_int;
    fn sscanf(input: *const c_char, format: *const c_char, ...) -> c_int;
}

/// Safe statics lie not far beyond it.
static mut LINE: [u8; 16] = [0; 16];

fn correct_in_rust() {
    let (mut count, mut number) = (0, 0.0f64);
    let line = (&raw mut LINE).cast::<u8>();
    let unlimited = black_box(c_int::MAX as usize);
    // SAFETY: the arguments suit the formats, and the text fits.
    unsafe {
        let length = snprintf(line, unlimited, c"%.1f%n ab".as_ptr(), 2.5, &raw mut count);
        let fields = sscanf(line.cast(), c"%lf".as_ptr(), &raw mut number);
        println!("{length} {count} {fields} {number}");
    }
}

fn main() {
    let name = std::env::args().nth(1).expect("a scenario");
    let victim = black_box(PATTERN.to_vec());
    // The address travels as text, so the victim stays in safe memory.
    let text = black_box(format!("{:p}", victim.as_ptr()));
    let target = || usize::from_str_radix(&text[2..], 16).unwrap();
    let (c_name, address) = (CString::new(&*name).unwrap(), CString::new(&*text).unwrap());
    // SAFETY: the bugs are not sound, which is their purpose.
    unsafe {
        match &*name {
            "rust" => return correct_in_rust(),
            "rust_n" => _ = snprintf((&raw mut LINE).cast(), 16, c"ab%n".as_ptr(), target()),
            "rust_scan" => _ = sscanf(c"word".as_ptr(), c"%s".as_ptr(), target()),
            _ if run_correct(c_name.as_ptr()) => return,
            _ => assert!(run_bug(c_name.as_ptr(), address.as_ptr())),
        }
    }
    let intact = *black_box(&victim) == PATTERN;
    println!("victim {}", if intact { "intact" } else { "corrupted" });
}
