//! Two threads count, look up and remove keys in one map.

use std::hash::{BuildHasherDefault, DefaultHasher};
use std::thread;

use dashmap::DashMap;
use harness::{Bench, Random, mix};

/// The default hash function without its random key, so that every run does the same work.
type Counts = DashMap<u64, u64, BuildHasherDefault<DefaultHasher>>;

/// Each thread has keys of its own, so the result does not depend on their timing.
fn work(counts: &Counts, thread: u64) -> u64 {
    let mut random = Random::default();
    (0..50_000).fold(0, |sum, step| {
        let key = random.below(20_000) as u64 * 2 + thread;
        match step % 8 {
            0 => mix(sum, counts.remove(&key).map_or(0, |(_, count)| count)),
            1..4 => mix(sum, counts.get(&key).map_or(0, |count| *count)),
            _ => {
                *counts.entry(key).or_default() += 1;
                sum
            }
        }
    })
}

fn main() {
    Bench::from_arguments().time(|| {
        let counts = Counts::default();
        thread::scope(|scope| {
            let other = scope.spawn(|| work(&counts, 1));
            mix(work(&counts, 0), other.join().unwrap())
        })
    });
}
