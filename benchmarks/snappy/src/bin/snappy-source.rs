//! Snappy as cargo builds it, which Stockade confines with checks.

use std::ffi::{c_char, c_uint};

use snappy_src::{snappy_compress, snappy_uncompress};

struct FromSource;

impl snappy_suite::Snappy for FromSource {
    unsafe fn compress(
        input: *const c_char,
        length: usize,
        output: *mut c_char,
        room: *mut usize,
    ) -> c_uint {
        // SAFETY: the contract is the same.
        unsafe { snappy_compress(input, length, output, room) }
    }

    unsafe fn uncompress(
        input: *const c_char,
        length: usize,
        output: *mut c_char,
        room: *mut usize,
    ) -> c_uint {
        // SAFETY: the contract is the same.
        unsafe { snappy_uncompress(input, length, output, room) }
    }
}

fn main() {
    snappy_suite::run::<FromSource>();
}
