//! A reference into a `static mut` vector is kept across a call that makes the vector grow.
#![allow(static_mut_refs)]
use std::hint::black_box;

static mut LOG: Vec<u8> = Vec::new();

fn log() -> &'static mut Vec<u8> {
    // SAFETY: None; this is the bug.
    unsafe { &mut LOG }
}

fn main() {
    log().resize(64, 0);
    let _fence = black_box(vec![0u8; 64]);
    let entry = black_box(&mut log()[20]);
    log().resize(black_box(if probe::benign() { 64 } else { 5000 }), 0);
    let crowd = second_hop::Crowd::gather();
    *entry = 0x11;
    crowd.finish()
}
