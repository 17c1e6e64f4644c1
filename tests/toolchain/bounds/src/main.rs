//! Runs the scenario that its argument names.

mod correct;
mod promises;
mod ranges;
mod reads;
mod unmoved;

use std::hint::black_box;

const PATTERN: u8 = 0xa5;
const SIZE: usize = 64;

/// A bug's scenario returns whether it did harm.
type Scenarios = &'static [(&'static str, fn() -> bool)];

/// Goes by way of text, so that no pointer flows.
fn address<T: ?Sized>(pointer: *const T) -> usize {
    usize::from_str_radix(&format!("{:p}", pointer.cast::<u8>())[2..], 16).unwrap()
}

fn secret() -> Vec<u8> {
    black_box(vec![PATTERN; SIZE])
}

/// A buffer, and a secret that follows it closely unless they are in different heaps.
fn neighbours() -> (Vec<u8>, Vec<u8>) {
    let mut pairs: Vec<_> = (0..100)
        .map(|_| black_box((vec![0; SIZE], secret())))
        .collect();
    pairs.sort_by_key(|(buffer, secret)| distance(buffer, secret));
    pairs.leak().iter_mut().map(std::mem::take).next().unwrap()
}

fn distance(buffer: &[u8], secret: &[u8]) -> usize {
    address(secret).wrapping_sub(address(buffer))
}

fn has_secret(bytes: &[u8]) -> bool {
    bytes.windows(SIZE).any(|part| part == [PATTERN; SIZE])
}

/// Leaves so many addresses in use that the table of blocks cannot tell all of them apart.
fn crowd_the_table() {
    for _ in 0..48 {
        std::mem::forget(black_box(Vec::<u8>::with_capacity(1 << 30)));
    }
}

fn main() {
    let wanted = std::env::args().nth(1).expect("a scenario");
    let all = [
        correct::ALL,
        promises::ALL,
        ranges::ALL,
        reads::ALL,
        unmoved::ALL,
    ]
    .concat();
    let (_, scenario) = all
        .iter()
        .find(|it| it.0 == wanted)
        .expect("a known scenario");
    println!("{}", if scenario() { "harm" } else { "no harm" });
}
