//! The system's Snappy, which Stockade confines with a gate.

use std::ffi::{c_char, c_uint};

// By its full name, since the other program's `libsnappy.a` is on the search path.
#[link(name = "libsnappy.so.1", kind = "dylib", modifiers = "+verbatim")]
unsafe extern "C" {
    fn snappy_compress(
        input: *const c_char,
        length: usize,
        output: *mut c_char,
        room: *mut usize,
    ) -> c_uint;
    fn snappy_uncompress(
        input: *const c_char,
        length: usize,
        output: *mut c_char,
        room: *mut usize,
    ) -> c_uint;
}

harness::codec_main!(compress = snappy_compress, uncompress = snappy_uncompress);
