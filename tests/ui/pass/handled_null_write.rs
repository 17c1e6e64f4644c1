//! A program may write near null on purpose, to reach its own handler.

use std::hint::black_box;

const SIGSEGV: i32 = 11;

unsafe extern "C" {
    fn signal(number: i32, handler: extern "C" fn(i32)) -> usize;
    safe fn _exit(status: i32) -> !;
}

extern "C" fn caught(_: i32) {
    _exit(0)
}

fn main() {
    // SAFETY: The handler ends the process, and the write faults.
    unsafe {
        signal(SIGSEGV, caught);
        black_box(std::ptr::dangling_mut::<u8>()).write_volatile(0);
    }
    unreachable!();
}
