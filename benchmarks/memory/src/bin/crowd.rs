//! 10,000 threads with 8 MiB stacks, all alive at once. Each uses safe and unsafe memory.

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;

use harness::Bench;

const THREADS: usize = 10_000;
static ALL_STARTED: Barrier = Barrier::new(THREADS);

fn work() -> u64 {
    let (mut local, mut heap) = ([0_u8; 256], black_box(vec![0_u8; 100]));
    // SAFETY: both are longer than that.
    unsafe {
        local.as_mut_ptr().add(black_box(9)).write(1);
        heap.as_mut_ptr().add(black_box(9)).write(1);
    }
    let (local, heap, safe) = black_box((&local, heap, String::from("safe")));
    ALL_STARTED.wait();
    u64::from(local[9] + heap[9]) + safe.len() as u64
}

fn main() {
    Bench::from_arguments().time(|| {
        let start = |_| thread::Builder::new().stack_size(8 << 20).spawn(work);
        let threads: Result<Vec<_>, _> = (0..THREADS).map(start).collect();
        let ended = threads.unwrap().into_iter().map(|it| it.join().unwrap());
        ended.sum()
    });
}
