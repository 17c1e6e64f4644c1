//! A queue in C from source, which pauses while it is full.
use std::ffi::{c_char, c_int};

extern "C" {
    fn queue_add(text: *const c_char, is_urgent: c_int);
    fn queue_drain() -> usize;
}

fn main() {
    drill::beside_victims(|| {
        for round in 0..100 {
            // SAFETY: The text ends in a NUL, and one thread uses the queue.
            unsafe { queue_add(c"a message".as_ptr(), round % 2) };
        }
        drill::pause();
        // SAFETY: One thread uses the queue.
        assert_eq!(unsafe { queue_drain() }, 100);
    });
}
