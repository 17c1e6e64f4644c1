//! What the runtime's symbols do in a program without the runtime.

use super::Entry;
use crate::abi::domain::{NO_KEYS, NOTIF_SET_FLAGS, SystemCallSet};
use crate::abi::heap::Handler;
use std::ffi::{c_int, c_uint};
use std::ptr::null_mut;

unsafe extern "C" {
    safe fn pkey_alloc(flags: c_uint, rights: c_uint) -> c_int;
    fn pkey_mprotect(start: *mut u8, size: usize, access: c_int, key: c_int) -> c_int;
    fn pkey_set(key: c_int, rights: c_uint) -> c_int;
}

pub extern "C" fn domain_key() -> c_int {
    NO_KEYS
}

// Without a key there is no instance, so the next eight are never called.

pub extern "C" fn domain_release_key(_: c_int) {}

pub extern "C" fn domain_create(_: c_int, _: Entry, _: usize, _: Option<&SystemCallSet>) -> usize {
    0
}

pub extern "C" fn domain_destroy(_: usize) {}

pub extern "C" fn domain_buffer(_: usize) -> *mut u8 {
    null_mut()
}

pub extern "C" fn domain_owns(_: usize, _: usize, _: usize) -> bool {
    false
}

pub extern "C" fn domain_resume(_: usize) -> u32 {
    0
}

pub extern "C" fn domain_yield() {}

pub extern "C" fn domain_is_pristine(_: usize) -> bool {
    false
}

/// There are no violations to report.
pub extern "C" fn domain_report_to(_: *mut u8) {}

/// # Safety
/// `request` must write no more than a notification.
pub unsafe extern "C" fn domain_baton_request(listener: c_int, request: usize, value: u64) -> i64 {
    let mut words = [0; size_of::<libc::seccomp_notif>() / size_of::<u64>()];
    words[0] = value;
    // SAFETY: the caller's promise.
    let result = unsafe {
        match request {
            NOTIF_SET_FLAGS => libc::ioctl(listener, request as _, value),
            _ => libc::ioctl(listener, request as _, &raw mut words),
        }
    };
    if result < 0 { -1 } else { words[0] as i64 }
}

// The crate's own `malloc` knows the handler and the mode.

pub extern "C" fn domain_set_heap_handler(_: Handler) {}

pub extern "C" fn domain_set_heap_mode(_: u8) {}

/// Null leaves it to the crate to map the space.
pub extern "C" fn vault_space() -> *mut u8 {
    null_mut()
}

pub extern "C" fn vault_space_size() -> usize {
    0
}

pub extern "C" fn vault_key() -> c_int {
    const DISABLE_ACCESS: c_uint = 1;
    pkey_alloc(0, DISABLE_ACCESS)
}

/// # Safety
/// Nothing may rely on access that this takes away.
pub unsafe extern "C" fn vault_protect(
    start: *mut u8,
    size: usize,
    access: c_int,
    key: c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { pkey_mprotect(start, size, access, key) }
}

/// # Safety
/// As for [`vault_protect`].
pub unsafe extern "C" fn vault_set_rights(key: c_int, rights: u32) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { pkey_set(key, rights) }
}
