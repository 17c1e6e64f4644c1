//! Programs that switch, measure or enlarge their stacks. The argument chooses one.

mod coroutines;
mod depth;
mod green_threads;

use std::hint::black_box;

/// Fills `bytes` through a raw pointer, which makes their object an unsafe one.
#[inline(never)]
fn fill(bytes: &mut [u8], count: usize, value: u8) {
    // SAFETY: none for a `count` above the length, which is the bug in one scenario.
    unsafe { black_box(bytes.as_mut_ptr()).write_bytes(value, count) }
}

/// Whether an unsafe local of `SIZE` bytes keeps its contents while `meanwhile` runs.
#[inline(never)]
fn keeps_local<const SIZE: usize>(value: u8, meanwhile: impl FnOnce()) -> bool {
    let mut local = [0; SIZE];
    fill(&mut local, SIZE, value);
    meanwhile();
    black_box(&local).iter().all(|&byte| byte == value)
}

fn main() {
    match std::env::args().nth(1).unwrap().as_str() {
        "interleaved" => coroutines::interleaved(),
        "moved" => coroutines::moved_between_threads(),
        "dropped" => coroutines::dropped_while_suspended(),
        "unmapped" => coroutines::memory_is_returned(),
        "in-c" => coroutines::in_c(),
        "overflow" => coroutines::overflow_a_local(),
        "green-threads" => green_threads::take_turns(),
        "probe" => depth::probe(),
        "raised-limit" => depth::under_raised_limit(20 << 20),
        "past-raised-limit" => depth::under_raised_limit(80 << 20),
        other => panic!("no scenario {other}"),
    }
    println!("ok");
}
