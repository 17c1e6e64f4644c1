//! Gives pages their protection key.

use super::reservation;
use crate::system::keys;
use crate::system::ranges::Span;
use crate::system::sys::{self, Outcome};
use core::ffi::c_int;

/// Like `mprotect`, and puts the pages out of foreign code's reach.
///
/// # Safety
/// As for [`sys::protect`].
pub unsafe fn protect_as_safe(span: Span, protection: c_int) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        match keys::available() {
            true => protect_with(span, protection, *keys::KEY),
            false => sys::protect(span, protection),
        }
    }
}

/// # Safety
/// As for [`sys::protect`].
pub unsafe fn protect_with(span: Span, protection: c_int, key: usize) -> Outcome {
    reservation::claim(span)?;
    let arguments = [span.start, span.len(), protection as usize, key];
    // SAFETY: the caller's promise.
    unsafe { sys::call(libc::SYS_pkey_mprotect, arguments) }
}
