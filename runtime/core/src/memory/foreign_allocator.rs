//! A global allocator written in C, such as jemalloc. It is trusted, and its mappings are safe.
//!
//! Its constructors, thread destructors and background threads cannot be told from those of other
//! libraries, so in such a program all of them keep their access to safe memory.

#[cfg(feature = "library")]
use super::hosted::visits::is_visiting as is_in_confined_code;
#[cfg(not(feature = "library"))]
use super::space::on_safe_stack as is_in_confined_code;
use crate::system::keys;
use crate::system::sys::is_defined;
use core::cell::Cell;
use stockade_abi::symbol;

/// The gate pass sets this to [`CERTAINLY`] around the global allocator's calls into C, and to
/// another value around `exit` and `fork`, which run its handlers among others.
#[thread_local]
#[unsafe(export_name = symbol!(in_allocator))]
pub static IN_ALLOCATOR: Cell<usize> = Cell::new(0);
pub const CERTAINLY: usize = 1;

pub fn is_foreign() -> bool {
    is_defined!(symbol!(foreign_allocator))
}

pub fn is_running() -> bool {
    is_foreign() && IN_ALLOCATOR.get() == CERTAINLY && !keys::closed()
}

/// Also true for the destructors and threads that nothing marks.
pub fn may_be_running() -> bool {
    is_foreign() && !keys::closed() && (IN_ALLOCATOR.get() != 0 || !is_in_confined_code())
}

/// Leaves a thread with the rights that constructors, destructors and foreign threads should have.
///
/// # Safety
/// The thread must not be on a safe stack.
pub unsafe fn drop_rights() {
    if !is_foreign() {
        // SAFETY: the caller's promise.
        unsafe { keys::close() };
    }
}
