//! One iteration is a thousand round trips: into a binary library, or out of one into Rust.

use harness::Bench;

const ROUND_TRIPS: u64 = 1000;

unsafe extern "C" {
    safe fn identity(value: u64) -> u64;
    safe fn call_back(callback: extern "C" fn(u64) -> u64, times: u64) -> u64;
    fn clear_byte(target: *mut u8);
}

extern "C" fn successor(value: u64) -> u64 {
    value + 1
}

fn main() {
    // SAFETY: None; this is the bug.
    let bench = Bench::with_stray_write(|target| unsafe { clear_byte(target) });
    match bench.name() {
        "empty call" => bench.time(|| (0..ROUND_TRIPS).map(|value| identity(value)).sum()),
        "callback" => bench.time(|| call_back(successor, ROUND_TRIPS)),
        _ => bench.unknown(),
    }
}
