//! This program has no unsafe code, yet a bug in its dependency lets a request change its password.
#![forbid(unsafe_code)]

use std::hint::black_box;

/// Plays the attacker, who has read two addresses in a log and asks to draw at the second.
fn malicious_position(log: &str) -> usize {
    let address = |text: &str| usize::from_str_radix(&text[2..], 16).unwrap();
    let (pixels, password) = log.split_once(' ').unwrap();
    address(password).wrapping_sub(address(pixels))
}

fn main() {
    let password = black_box(String::from("swordfish"));
    let mut pixels = vec![0; 64];
    println!("password: {password}");

    let log = format!("{:p} {:p}", pixels.as_ptr(), password.as_ptr());
    canvas::draw(&mut pixels, malicious_position(&log), b"letmein!!");

    black_box(&pixels);
    println!("password: {password}");
}
