//! Blocks of each alignment grow, shrink and are freed on another thread.

use std::alloc::{Layout, alloc_zeroed, dealloc, realloc};
use std::hint::black_box;

struct Block(*mut u8, Layout);

// SAFETY: A block has one owner.
unsafe impl Send for Block {}

fn grown(align: usize) -> Block {
    let mut layout = Layout::from_size_align(align, black_box(align)).unwrap();
    // SAFETY: No size is 0, and each write and read is inside the block.
    unsafe {
        let mut block = alloc_zeroed(layout);
        block.write(7);
        for size in [100, 1 << 16, 1 << 26, 4096] {
            block = realloc(block, layout, size);
            layout = Layout::from_size_align(size, align).unwrap();
            block.add(black_box(size - 1)).write(1);
            assert_eq!((block.read(), block.addr() % align), (7, 0));
        }
        Block(block, layout)
    }
}

fn main() {
    let blocks = [1, 4, 8, 16, 64, 4096].map(grown);
    let release = |Block(block, layout)| {
        // SAFETY: The block has this layout, and is not used again.
        unsafe { dealloc(block, layout) }
    };
    std::thread::spawn(move || blocks.map(release))
        .join()
        .unwrap();
}
