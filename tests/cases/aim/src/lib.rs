//! Learns an address as an attacker would.
#![forbid(unsafe_code)]

use std::hint::black_box;

/// Goes by way of text, so that no value flows from a victim.
pub fn address<T: ?Sized>(at: *const T) -> usize {
    let text = black_box(format!("{:p}", at.cast::<u8>()));
    usize::from_str_radix(&text[2..], 16).unwrap()
}

/// Allocates pairs until the second lies just after the first, and gives the gap between them.
pub fn adjacent<A, B>(
    mut a: impl FnMut() -> Box<A>,
    mut b: impl FnMut() -> Box<B>,
) -> (Box<A>, Box<B>, usize) {
    for _ in 0..500 {
        let (first, second) = black_box((a(), b()));
        let gap = address(&*second).wrapping_sub(address(&*first));
        if gap <= size_of::<A>() + 256 {
            return (first, second, gap);
        }
        std::mem::forget((first, second));
    }
    println!("no neighbour");
    (a(), b(), size_of::<A>())
}

/// `gap` bytes of filler and then `words`; in a benign run, eight bytes.
pub fn input(gap: usize, words: &[usize]) -> Vec<u8> {
    let mut bytes = vec![b'x'; gap];
    bytes.extend(words.iter().flat_map(|word| word.to_ne_bytes()));
    bytes.truncate(if probe::benign() { 8 } else { usize::MAX });
    black_box(bytes)
}
