//! Links that hold a distance, scaled or negated, are added back to their own address.

use std::hint::black_box;

#[inline(never)]
fn link(from: &mut [isize; 2], forward: *mut u64, backward: *mut u64) {
    let here = from.as_ptr() as isize;
    *from = [(forward as isize - here) / 8, here - backward as isize];
}

#[inline(never)]
fn follow(from: &[isize; 2]) -> [*mut u64; 2] {
    let here = from.as_ptr() as isize;
    [(here + 8 * from[0]) as _, (here - from[1]) as _]
}

fn main() {
    let (mut links, mut on_heap, mut on_stack) = (Box::new([0; 2]), Box::new(1), 1);
    link(&mut links, &mut *on_heap, &mut on_stack);
    for target in follow(black_box(&links)) {
        // SAFETY: Each is the exposed address of a live number.
        unsafe { *target += 41 };
    }
    assert_eq!((*on_heap, on_stack), (42, 42));
}
