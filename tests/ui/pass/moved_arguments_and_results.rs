//! Unsafe code writes an over-aligned argument that was passed by value, and a result in place.

use std::hint::black_box;

#[derive(Clone, Copy)]
#[repr(C, align(256))]
struct Block([u8; 512]);

#[inline(never)]
extern "C" fn stamped(mut block: Block, value: u8) -> Block {
    assert_eq!(black_box(&raw const block).addr() % 256, 0);
    buggy::put(&mut block.0, black_box(511), value);
    block
}

#[inline(never)]
fn fresh() -> Block {
    let mut block = Block([0; 512]);
    buggy::put(&mut block.0, black_box(0), 9);
    block
}

fn main() {
    let original = fresh();
    let copy = stamped(original, 5);
    assert_eq!((original.0[511], copy.0[0], copy.0[511]), (0, 9, 5));
}
