//! pprof walks the interrupted stack from a signal handler.

use std::hint::black_box;
use std::time::{Duration, Instant};

#[inline(never)]
fn busy_function() -> u64 {
    (0..1_000_000).fold(0, |sum: u64, next| black_box(sum.wrapping_mul(31) ^ next))
}

fn main() {
    let profiler = pprof::ProfilerGuard::new(500).unwrap();
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(2) {
        black_box(busy_function());
    }
    let (mut all, mut busy) = (0, 0);
    for (stack, count) in profiler.report().build().unwrap().data {
        let mut names = stack.frames.iter().flatten().map(|symbol| symbol.name());
        all += count;
        busy += count * isize::from(names.any(|name| name.contains("busy_function")));
    }
    assert!(busy * 2 > all, "{busy} of {all} samples");
    println!("most samples are in busy_function");
}
