//! The first argument chooses what to do.
#![forbid(unsafe_code)]

use std::hint::black_box;
use std::{env, io};

#[inline(never)]
fn descend(mebibytes: usize) {
    let mut frame = [0; 1 << 20];
    careless::put(&mut frame, 0);
    if mebibytes > 1 {
        descend(mebibytes - 1);
    }
    black_box(&frame);
}

#[inline(never)]
fn spin() {
    for round in 0..500_000_000u64 {
        black_box(round);
    }
}

fn read_number() -> usize {
    let line = io::stdin().lines().next().unwrap().unwrap();
    line.parse().unwrap()
}

fn main() {
    let mut buffer = black_box(vec![0; 64]);
    let start = app::address(&buffer);
    match env::args().nth(1).as_deref() {
        Some("descend") => descend(read_number()),
        Some("spin") => spin(),
        Some("put") => careless::put(&mut buffer, read_number().wrapping_sub(start)),
        Some("put-in-next-page") => {
            careless::put_in_next_page(&mut buffer, read_number().wrapping_sub(start));
        }
        Some("fill") => careless::fill(&mut buffer, read_number()),
        mode if app::secret_survives(mode == Some("aimed")) => println!("secret intact"),
        _ => println!("secret corrupted"),
    }
    black_box(&buffer);
}
