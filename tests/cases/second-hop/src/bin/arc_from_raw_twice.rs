//! A callback calls `Arc::from_raw` on a borrowed pointer; the owner goes on using its `Vec`.
use std::sync::{Arc, Mutex};
use std::{hint::black_box, mem};

type State = Mutex<Vec<u8>>;

#[inline(never)]
fn callback(context: *const State) {
    // SAFETY: None; this is the bug.
    let state = unsafe { Arc::from_raw(context) };
    if probe::benign() {
        mem::forget(state);
    }
}

fn main() {
    let state = black_box(Arc::new(Mutex::new(vec![0u8; 64])));
    callback(Arc::as_ptr(&state));
    let crowd = second_hop::Crowd::gather();
    black_box(&state).lock().unwrap()[20] = 0x11;
    crowd.finish()
}
