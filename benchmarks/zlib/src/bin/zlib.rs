//! zlib as cargo builds it, which Stockade confines with checks.

use std::ffi::{c_char, c_uint};

macro_rules! adapt {
    ($name:ident) => {
        /// # Safety
        /// As for the functions of `Codec`.
        unsafe fn $name(
            input: *const c_char,
            length: usize,
            output: *mut c_char,
            room: *mut usize,
        ) -> c_uint {
            // SAFETY: zlib has the same contract, with its arguments in another order.
            unsafe { libz_sys::$name(output.cast(), room.cast(), input.cast(), length as _) as _ }
        }
    };
}

adapt!(compress);
adapt!(uncompress);

harness::codec_main!(compress = compress, uncompress = uncompress);
