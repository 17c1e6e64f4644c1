//! stacker moves a deep recursion onto stacks of its own, far beyond the size of the thread's.

use std::hint::black_box;
use std::{panic, thread};

const DEPTH: u64 = 50_000;

fn descend(depth: u64, at_bottom: fn() -> u64) -> u64 {
    stacker::maybe_grow(64 << 10, 1 << 20, || {
        let mut frame = [0_u8; 512];
        let index = black_box(depth as usize % frame.len());
        // SAFETY: the index is below the length.
        unsafe { *black_box(&mut frame).as_mut_ptr().add(index) = 1 };
        let below = match depth {
            0 => at_bottom(),
            _ => descend(depth - 1, at_bottom),
        };
        below + u64::from(black_box(&frame)[index])
    })
}

fn main() {
    println!("{}", descend(DEPTH, || 0));
    println!("{:?}", thread::spawn(|| descend(DEPTH, || 1)).join().ok());
    let unwound = panic::catch_unwind(|| descend(DEPTH, || panic::resume_unwind(Box::new(5))));
    println!("{:?}", unwound.unwrap_err().downcast::<i32>().ok());
}
