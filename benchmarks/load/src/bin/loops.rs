//! Loops of unsafe code that do little else than write. The baseline vectorises all but the last.

use std::hint::black_box;

use harness::{Bench, Random};

const CELLS: usize = 1 << 12;

type Loop = fn(&[u32], &mut [u32]);

fn through_pointers(from: &[u32], to: &mut [u32]) {
    let (source, target) = (from.as_ptr(), to.as_mut_ptr());
    for at in 0..black_box(CELLS) {
        // SAFETY: both have that many cells.
        unsafe { *target.add(at) ^= *source.add(at) };
    }
}

fn backwards(from: &[u32], to: &mut [u32]) {
    let (source, target, cells) = (from.as_ptr(), to.as_mut_ptr(), black_box(CELLS));
    for at in 0..cells {
        // SAFETY: both have that many cells.
        unsafe { *target.add(at) ^= *source.add(cells - 1 - at) };
    }
}

fn unchecked(from: &[u32], to: &mut [u32]) {
    for at in 0..black_box(CELLS) {
        // SAFETY: both have that many cells.
        unsafe { *to.get_unchecked_mut(at) ^= *from.get_unchecked(at) };
    }
}

fn scattering(from: &[u32], to: &mut [u32]) {
    let (counts, mask) = (to.as_mut_ptr(), black_box(CELLS - 1));
    let keys = from.iter().map(|&key| key as usize & mask);
    for key in keys {
        // SAFETY: the mask keeps the key below the number of cells.
        unsafe { *counts.add(key) = (*counts.add(key)).wrapping_add(1) };
    }
}

fn main() {
    let bench = Bench::from_arguments();
    let work: Loop = match bench.name() {
        "loop through pointers" => through_pointers,
        "loop backwards" => backwards,
        "loop with get_unchecked" => unchecked,
        "loop that scatters" => scattering,
        _ => bench.unknown(),
    };
    let mut random = Random::default();
    let from = Vec::from_iter((0..CELLS).map(|_| random.word() as u32));
    let mut to = vec![0; CELLS];
    bench.time(|| {
        black_box(work)(&from, &mut to);
        to[1].into()
    });
}
