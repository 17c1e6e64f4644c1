//! A loop over a slice outside the region is admitted as a whole, unless the slice is too long.

use std::hint::black_box;
use std::sync::Mutex;

static mut TABLE: [u8; 64] = [1; 64];
static SECRET: Mutex<[u8; victim::SIZE]> = Mutex::new([victim::PATTERN; victim::SIZE]);

#[inline(never)]
fn mark(table: &mut [u8], indices: &[usize]) {
    for &index in indices {
        table[index] = 0x11; //~ ERROR: safe static
    }
}

fn main() {
    let secret = SECRET.lock().unwrap();
    let table = black_box((&raw mut TABLE).cast::<u8>());
    let window = |start: usize, length| {
        // SAFETY: None for the second window, which spans both statics.
        unsafe { std::slice::from_raw_parts_mut(table.with_addr(start), black_box(length)) }
    };
    let places = [victim::address(table), victim::address(secret.as_ptr())];
    mark(window(places[0], 64), black_box(&[0, 63]));
    let start = places[0].min(places[1]);
    let length = places[0].abs_diff(places[1]) + 1;
    mark(
        window(start, length),
        black_box(&places.map(|at| at - start)),
    );
    victim::check(&*secret)
}
