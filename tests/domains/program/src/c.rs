//! c/careless.c. Its bugs are what is tested, so its functions are declared safe.

use std::ffi::{c_char, c_int};

unsafe extern "C" {
    pub safe fn poke(address: usize);
    pub safe fn peek(address: usize) -> u8;
    pub safe fn smash_canary(length: usize);
    pub safe fn recurse(depth: c_int) -> c_int;
    pub safe fn insist(claim: c_int);
    pub safe fn trap();
    pub safe fn count_globally() -> c_int;
    pub safe fn count_locally() -> c_int;
    pub safe fn keep(text: *const c_char) -> *mut c_char;
    pub safe fn call_back(function: extern "C" fn(c_int) -> c_int, argument: c_int) -> c_int;
    pub safe fn use_libc() -> c_int;
}

/// An address by way of text, so that the toolchain does not see the object being handed over.
pub fn address_of<T>(object: *const T) -> usize {
    usize::from_str_radix(&format!("{object:p}")[2..], 16).unwrap()
}
