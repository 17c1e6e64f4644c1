//! A `Vec` is reallocated between unsafe writes, under a `#[global_allocator]` that counts bytes.
use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Counting(AtomicUsize);

// SAFETY: Every request goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size(), Relaxed);
        System.alloc(layout)
    }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        System.dealloc(block, layout)
    }
}

#[global_allocator]
static LIVE: Counting = Counting(AtomicUsize::new(0));

fn main() {
    let before = LIVE.0.load(Relaxed);
    let mut numbers: Vec<usize> = black_box(Vec::new());
    for next in (0..200_000).step_by(2) {
        numbers.push(next);
        numbers.reserve(1);
        // SAFETY: One more element was reserved, and is written before it is counted.
        unsafe {
            numbers.as_mut_ptr().add(next + 1).write(next + 1);
            numbers.set_len(next + 2);
        }
    }
    assert!(black_box(&numbers).iter().copied().eq(0..200_000));
    assert_eq!(LIVE.0.load(Relaxed) - before, numbers.capacity() * 8);
    numbers.truncate(3);
    numbers.shrink_to_fit();
    // SAFETY: Three elements are left.
    unsafe { *numbers.as_mut_ptr().add(black_box(1)) = 7 };
    assert_eq!(numbers, [0, 7, 2]);
    drop(numbers);
    assert_eq!(LIVE.0.load(Relaxed), before);
    println!("ok");
}
