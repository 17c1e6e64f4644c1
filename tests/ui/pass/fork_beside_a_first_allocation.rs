//! One thread forks while another takes the first block of the heap's shared part.

use std::hint::{black_box, spin_loop};
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

unsafe extern "C" {
    fn pthread_create(id: &mut usize, attributes: usize, run: extern "C" fn(), with: usize) -> i32;
    safe fn fork() -> i32;
    safe fn wait(status: &mut i32) -> i32;
    safe fn alarm(seconds: u32) -> u32;
    safe fn _exit(status: i32) -> !;
}

static STAGE: AtomicU8 = AtomicU8::new(0);

fn in_child(work: impl FnOnce()) {
    if fork() == 0 {
        work();
        _exit(0);
    }
    let mut status = 0;
    wait(&mut status);
    assert_eq!(status, 0);
}

fn await_stage(stage: u8) {
    while STAGE.load(SeqCst) < stage {
        std::thread::yield_now();
    }
}

extern "C" fn allocate() {
    STAGE.store(1, SeqCst);
    await_stage(2);
    black_box(vec![1_u8; 24]);
    STAGE.store(3, SeqCst);
}

fn main() {
    for delay in 0..200 {
        // Only a process that has had no other thread will do.
        in_child(|| {
            alarm(30);
            // SAFETY: the routine ignores its argument, and nothing reads its result.
            unsafe { pthread_create(&mut 0, 0, allocate, 0) };
            await_stage(1);
            STAGE.store(2, SeqCst);
            (0..delay * 2).for_each(|_| spin_loop());
            in_child(|| ());
            await_stage(3);
        });
    }
}
