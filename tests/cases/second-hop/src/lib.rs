//! Lays out what the cases need: a neighbour to overflow into, an input, and victims.
#![forbid(unsafe_code)]

use probe::PATTERN;
use std::hint::black_box;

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
