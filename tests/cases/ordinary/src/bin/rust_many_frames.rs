//! Frames that hold an unsafely written buffer: a million calls, 5,000 unwinds and a recursion
//! 20,000 deep. The buffers are large, so a frame that is not released soon exhausts its stack.
use std::panic::{catch_unwind, resume_unwind};
use std::{hint::black_box, mem::MaybeUninit};

#[inline(never)]
fn descend<const WORDS: usize>(depth: usize, value: usize, unwind: bool) -> usize {
    let mut buffer = MaybeUninit::<[usize; WORDS]>::uninit();
    // SAFETY: The index is reduced to the length of the buffer.
    let slot = unsafe {
        black_box(buffer.as_mut_ptr())
            .cast::<usize>()
            .add(value % WORDS)
    };
    // SAFETY: The slot is inside this frame's buffer.
    unsafe { slot.write(value) };
    let below = match depth {
        0 if unwind => resume_unwind(Box::new(value)),
        0 => 0,
        _ => descend::<WORDS>(depth - 1, value + 1, unwind),
    };
    // SAFETY: The slot was written above.
    below + unsafe { slot.read() }
}

fn main() {
    let total: usize = (0..1_000_000).map(|i| descend::<256>(0, i, false)).sum();
    assert_eq!(total, 499_999_500_000);
    for i in 0..5000 {
        let payload = catch_unwind(|| descend::<4096>(3, i, true)).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&(i + 3)));
    }
    assert_eq!(descend::<8>(20_000, 0, false), 200_010_000);
    println!("ok");
}
