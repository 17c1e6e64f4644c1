//! `unwrap_unchecked` takes an error's number, which came from the input, for a reference.
use probe::{finish, PATTERN};
use std::hint::black_box;

#[inline(never)]
fn find(cells: &mut [u8], key: usize) -> Result<&mut u8, usize> {
    cells.get_mut(key).ok_or(key)
}

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut cells = black_box(vec![0u8; 64]);
    let key = if probe::benign() {
        0
    } else {
        aim::address(&victim[..])
    };
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { *black_box(find(&mut cells, key)).unwrap_unchecked() = 0x11 };
    finish(&victim)
}
