//! What compiled code expects of the hooks that a library leaves to its host.

use crate::checks;
use core::ffi::c_int;
use libc::{pthread_attr_t, pthread_t};
use stockade_abi::symbol;

#[unsafe(export_name = symbol!(pthread_getattr_np))]
unsafe extern "C" fn getattr_for_untrusted(
    id: pthread_t,
    attributes: *mut pthread_attr_t,
) -> c_int {
    checks::check(attributes as usize, size_of::<pthread_attr_t>(), None);
    // SAFETY: the same contract.
    unsafe { libc::pthread_getattr_np(id, attributes) }
}
