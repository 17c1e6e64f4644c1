//! `allocator [HOW]` has a global allocator in C, and lets another library misuse one of its blocks.

use foreign::{PAGE, PATTERN, argument, report, stray_address};
use std::alloc::{GlobalAlloc, Layout};
use std::ffi::{CString, c_char};
use std::hint::black_box;

#[link(name = "pool")]
unsafe extern "C" {
    fn pool_allocate(size: usize) -> *mut u8;
    fn pool_free(block: *mut u8, size: usize);
}

#[link(name = "buggy")]
unsafe extern "C" {
    fn misuse(how: *const c_char, page: usize, callback: usize) -> i32;
}

struct Pool;

// SAFETY: every block has pages of its own, and nothing here needs more alignment.
unsafe impl GlobalAlloc for Pool {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: any size may be asked for.
        unsafe { pool_allocate(layout.size()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller passes a block of this allocator.
        unsafe { pool_free(block, layout.size()) }
    }
}

#[global_allocator]
static POOL: Pool = Pool;

fn main() {
    let victim = black_box(vec![PATTERN; PAGE]);
    let how = CString::new(argument(1)).unwrap();
    // SAFETY: none, given an argument; this is the bug.
    unsafe { misuse(how.as_ptr(), stray_address(&victim), 0) };
    report(&victim);
    std::mem::forget(black_box(vec![1u8]));
}
