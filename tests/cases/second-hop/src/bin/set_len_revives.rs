//! `set_len` restores a length after the elements were dropped, as in a panic-safety bug.
use std::hint::black_box;

fn main() {
    let mut rows = black_box(vec![vec![0u8; 64], vec![0u8; 64]]);
    rows.truncate(black_box(if probe::benign() { 2 } else { 1 }));
    // SAFETY: None; this is the bug.
    unsafe { rows.set_len(2) };
    let crowd = second_hop::Crowd::gather();
    black_box(&mut rows)[1][20] = 0x11;
    crowd.finish()
}
