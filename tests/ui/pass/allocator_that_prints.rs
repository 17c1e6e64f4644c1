//! A global allocator that wraps `System` and prints each block is shown the unsafe ones too.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Logging(AtomicUsize);

// SAFETY: Every request goes to `System` unchanged.
unsafe impl GlobalAlloc for Logging {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller's promises are the same.
        let block = unsafe { System.alloc(layout) };
        let mut line = [0; 64];
        writeln!(&mut line[..], "{block:p} {}", layout.size()).unwrap();
        black_box(&line);
        self.0.fetch_add(1, Relaxed);
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: The caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Logging = Logging(AtomicUsize::new(0));

fn main() {
    let before = ALLOCATOR.0.load(Relaxed);
    for index in 0..10 {
        buggy::put(&mut black_box(vec![1u8; 100]), index, 2);
    }
    assert_eq!(ALLOCATOR.0.load(Relaxed) - before, 10);
}
