//! A global allocator that never calls `System` serves a program that needs unsafe blocks too.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::UnsafeCell;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const CAPACITY: usize = 1 << 20;

struct Bump {
    memory: UnsafeCell<[u8; CAPACITY]>,
    used: AtomicUsize,
}

// SAFETY: `used` gives each byte to one caller.
unsafe impl Sync for Bump {}

// SAFETY: Blocks are aligned, inside `memory`, and never reused.
unsafe impl GlobalAlloc for Bump {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = layout.size() + layout.align();
        let start = self.used.fetch_add(size, Relaxed);
        if start + size > CAPACITY {
            return std::ptr::null_mut();
        }
        let block = self.memory.get().cast::<u8>().wrapping_add(start);
        block.map_addr(|address| address.next_multiple_of(layout.align()))
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static BUMP: Bump = Bump {
    memory: UnsafeCell::new([0; CAPACITY]),
    used: AtomicUsize::new(0),
};

fn main() {
    let before = BUMP.used.load(Relaxed);
    let safe = black_box(vec![1u8; 100]);
    assert!(BUMP.used.load(Relaxed) > before);
    let mut written = black_box(vec![1u8; 100]);
    buggy::put(&mut written, 99, 2);
    written.extend_from_slice(&safe);
    buggy::put(&mut written, 199, 3);
    assert_eq!((written[0], written[99], written[199]), (1, 2, 3));
}
