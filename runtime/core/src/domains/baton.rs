//! The requests with which the crate wakes a helper process. As calls of `ioctl` they would be
//! foreign code, since the compiler does not know what they write.

use crate::system::sys::{self, to_libc};
use core::ffi::c_int;
use stockade_abi::domain::{NOTIF_RECV, NOTIF_SEND, NOTIF_SET_FLAGS};
use stockade_abi::symbol;

/// `value` is the flags, or the first word of a structure that is otherwise zeros. Returns that
/// word afterwards, or -1.
#[unsafe(export_name = symbol!(domain_baton_request))]
extern "C" fn domain_baton_request(listener: c_int, request: usize, value: usize) -> isize {
    let mut words = [0; size_of::<libc::seccomp_notif>() / size_of::<usize>()];
    words[0] = value;
    let argument = match request {
        NOTIF_RECV | NOTIF_SEND => &raw mut words as usize,
        NOTIF_SET_FLAGS => value,
        _ => return to_libc(Err(libc::EINVAL)),
    };
    // SAFETY: each of these requests writes at most a notification.
    let outcome = unsafe { sys::call(libc::SYS_ioctl, [listener as usize, request, argument]) };
    to_libc(outcome.map(|_| words[0]))
}
