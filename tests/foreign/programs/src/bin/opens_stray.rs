//! Loads that library through the executable's run path, twice.

use std::ffi::{c_char, c_void};

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: i32) -> *mut c_void;
}

const RTLD_NOW: i32 = 2;

fn main() {
    for _ in 0..2 {
        // SAFETY: the library has no constructor.
        assert!(!unsafe { dlopen(c"libstray.so".as_ptr(), RTLD_NOW) }.is_null());
    }
    println!("ok");
}
