//! Lays out what the cases need: a neighbour to overflow into, an input, and victims.
#![forbid(unsafe_code)]

use aim::address;
use probe::PATTERN;
use std::hint::black_box;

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

/// Enough safe 64-byte victims to take over any block of that size that was just freed.
#[expect(clippy::vec_box, reason = "each victim must be a block of its own")]
pub struct Crowd(Vec<Box<[u8; 64]>>);

impl Crowd {
    pub fn gather() -> Self {
        let mut all = Vec::with_capacity(4096);
        all.extend((0..4096).map(|_| Box::new([PATTERN; 64])));
        Crowd(black_box(all))
    }

    pub fn finish(&self) -> ! {
        let hit = black_box(&self.0)
            .iter()
            .find(|victim| ***victim != [PATTERN; 64]);
        probe::finish(&hit.unwrap_or(&self.0[0])[..])
    }
}
