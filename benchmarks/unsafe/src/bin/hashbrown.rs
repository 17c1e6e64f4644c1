//! Counts words, and then removes the rare ones.

use std::hash::{BuildHasherDefault, Hasher};

use harness::{Bench, mix, text};
use hashbrown::HashMap;

/// The default hasher has a random seed, with which the time would differ between runs.
#[derive(Default)]
struct Mixer(u64);

impl Hasher for Mixer {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |sum, &it| mix(sum, it.into()));
    }

    fn finish(&self) -> u64 {
        self.0.rotate_left(26)
    }
}

fn main() {
    let bench = Bench::from_arguments();
    let data = text(1 << 19);
    let words: Vec<&[u8]> = data.split(u8::is_ascii_whitespace).collect();
    bench.time(|| {
        let mut counts = HashMap::<_, u64, BuildHasherDefault<Mixer>>::default();
        for pair in words.windows(2) {
            *counts.entry((pair[0], pair[1].len())).or_default() += 1;
        }
        counts.retain(|_, count| *count > 1);
        mix(counts.len() as u64, counts.values().sum())
    });
}
