//! A global allocator's unsafe code handles every block, and makes none of them unsafe.

use std::alloc::{GlobalAlloc, Layout, System};

struct Wrapper;

// SAFETY: Every request goes to `System` unchanged.
unsafe impl GlobalAlloc for Wrapper {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: The caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Wrapper = Wrapper;

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    *buggy::element(&mut buffer, offset) = 0x11; //~ ERROR: write
    victim::check(&secret)
}
