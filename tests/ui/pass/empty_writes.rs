//! Writing nothing is allowed anywhere, also through the dangling pointer of an empty vector.

use std::hint::black_box;
use std::io::Read;

fn main() {
    let mut empty: Vec<u8> = black_box(Vec::new());
    let nothing = buggy::window(&mut empty, 0, black_box(0));
    nothing.fill(1);
    nothing.copy_from_slice(black_box(&[]));
    let mut zeros = std::fs::File::open("/dev/zero").unwrap();
    assert_eq!(zeros.read(nothing).unwrap(), 0);

    let unit = black_box(Box::into_raw(Box::new(())));
    // SAFETY: The pointer came from a `Box`.
    drop(unsafe { Box::from_raw(unit) });
}
