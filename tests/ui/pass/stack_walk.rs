//! The backtrace crate and profilers call the unwinder themselves. It must see Rust's frames.

use std::ffi::{c_int, c_void};
use std::hint::black_box;

type Visitor = extern "C" fn(*mut c_void, &mut Vec<usize>) -> c_int;

#[allow(improper_ctypes, reason = "the unwinder only passes the pointer on")]
unsafe extern "C" {
    safe fn _Unwind_Backtrace(visit: Visitor, frames: &mut Vec<usize>) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn backtrace(addresses: *mut usize, most: c_int) -> c_int;
}

extern "C" fn visit(context: *mut c_void, frames: &mut Vec<usize>) -> c_int {
    // SAFETY: the unwinder passed this context.
    frames.push(unsafe { _Unwind_GetIP(context) });
    0
}

#[inline(never)]
fn frames_below(depth: usize) -> [usize; 2] {
    if depth > 0 {
        return black_box(frames_below(depth - 1));
    }
    let (mut frames, mut addresses) = (Vec::new(), [0; 64]);
    _Unwind_Backtrace(visit, &mut frames);
    // SAFETY: the array has that many elements.
    let count = unsafe { backtrace(addresses.as_mut_ptr(), 64) };
    [frames.len(), count as usize]
}

fn main() {
    let [shallow, deep] = [0, 10].map(|depth| frames_below(black_box(depth)));
    assert_eq!(deep, shallow.map(|count| count + 10));
}
