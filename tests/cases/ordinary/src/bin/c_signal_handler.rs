//! A handler installed by C, without an alternate stack, interrupts C, safe Rust and a Rust thread,
//! and counts in a Rust static.
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::{hint::black_box, thread};

static ALARMS: AtomicU32 = AtomicU32::new(0);

extern "C" {
    fn count_alarms_in(count: *mut u32);
    fn alarm_now();
    fn alarm_after(microseconds: i64);
}

fn main() {
    // SAFETY: The counter is a static, which the handler updates atomically.
    unsafe { count_alarms_in(ALARMS.as_ptr()) };
    // SAFETY: The handler is installed.
    unsafe { alarm_now() };
    assert_eq!(ALARMS.load(SeqCst), 1);

    let mut values: Vec<u32> = (0..100).collect();
    for expected in 2..=11 {
        // SAFETY: The handler is installed.
        unsafe { alarm_after(2000) };
        while ALARMS.load(SeqCst) < expected {
            black_box(&mut values).rotate_left(7);
        }
    }
    values.sort();
    assert!(values.into_iter().eq(0..100));

    assert_eq!(
        // SAFETY: The handler is installed.
        thread::spawn(|| unsafe { libc::raise(libc::SIGALRM) })
            .join()
            .unwrap(),
        0
    );
    assert_eq!(ALARMS.load(SeqCst), 12);
    println!("ok");
}
