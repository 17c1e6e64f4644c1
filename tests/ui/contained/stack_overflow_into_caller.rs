//! A linear overflow of a local reaches neither its caller's locals nor a return address.

use std::hint::black_box;

#[inline(never)]
fn parse(secret: &[u8]) {
    let mut buffer = [0u8; 32];
    for index in 0..black_box(512) {
        buggy::put(&mut buffer, index, 0x11);
    }
    black_box(&buffer);
    // Without isolation this frame can no longer return, so judge from here.
    victim::check(secret)
}

fn main() {
    // Gives the overflow room to stay within the mirror.
    let mut outer = [0u8; 1024];
    buggy::put(&mut outer, black_box(0), 1);
    holder();
    black_box(&outer);
}

#[inline(never)]
fn holder() {
    let mut secret = [victim::PATTERN; 1024];
    black_box(&mut secret);
    parse(&secret);
}
