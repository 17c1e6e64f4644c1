use crate::keeps_local;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const FRAME: usize = 4096;
static BASE: AtomicUsize = AtomicUsize::new(0);

/// Recurses until two locals are `bytes` apart, and returns how many frames that took.
#[inline(never)]
fn descend(bytes: usize) -> usize {
    let here = 0_u8;
    if BASE
        .load(Relaxed)
        .abs_diff(black_box(&raw const here) as usize)
        >= bytes
    {
        return 0;
    }
    let mut below = 0;
    assert!(keeps_local::<FRAME>(bytes as u8, || below = descend(bytes)));
    below + 1
}

fn measure(bytes: usize) {
    let base = 0_u8;
    BASE.store(&raw const base as usize, Relaxed);
    let frames = descend(bytes);
    assert!(
        (bytes / FRAME / 2..=bytes / FRAME).contains(&frames),
        "{frames} frames"
    );
}

pub fn probe() {
    measure(1 << 20);
}

pub fn under_raised_limit(bytes: usize) {
    let limit = libc::rlimit {
        rlim_cur: 64 << 20,
        rlim_max: 64 << 20,
    };
    // SAFETY: the limit is a valid one.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_STACK, &limit) }, 0);
    measure(bytes);
}
