//! Pointers are moved about by std's maps, queues and sorting before unsafe code uses them.

use std::collections::{BTreeMap, HashMap, VecDeque};

fn main() {
    let mut cells: Vec<Box<usize>> = (0..200).map(Box::new).collect();
    let by_hash: HashMap<usize, *mut usize> = cells
        .iter_mut()
        .map(|cell| (**cell, &raw mut **cell))
        .collect();
    let by_order: BTreeMap<_, _> = by_hash.into_iter().collect();
    let mut queue: VecDeque<_> = by_order.into_iter().collect();
    queue.rotate_left(77);
    queue.make_contiguous().sort_by_key(|&(key, _)| key % 7);
    for (key, cell) in queue {
        // SAFETY: Every box is live and appears once.
        unsafe { *cell += key };
    }
    assert!(cells.iter().map(|cell| **cell).eq((0..400).step_by(2)));
}
