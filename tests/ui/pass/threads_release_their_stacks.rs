//! Thousands of threads use unsafe locals, and only a few different mirrors serve them all.

use std::collections::HashSet;
use std::hint::black_box;

fn address_of_a_written_local() -> usize {
    let mut bytes = [0u8; 64];
    buggy::put(&mut bytes, black_box(5), 1);
    victim::address(black_box(&bytes))
}

fn main() {
    let addresses: HashSet<usize> = (0..3000)
        .map(|_| {
            std::thread::spawn(address_of_a_written_local)
                .join()
                .unwrap()
        })
        .collect();
    assert!(addresses.len() < 100, "{} stacks", addresses.len());
}
