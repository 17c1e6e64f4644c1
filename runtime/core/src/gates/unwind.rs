//! Carries panics, C++ exceptions and `pthread_exit` across the gates.
//!
//! An unwinder that foreign code started cannot read the safe stack. So the forward gate catches
//! everything and throws it again on the other side, and the reverse gate is a cleanup that gives
//! foreign destructors their own stack and rights.

use crate::memory::heap::{Heap, UnsafeHeap};
use crate::memory::ownership::is_keyed;
use crate::system::print::{abort, fatal, print};
use crate::system::ranges::Span;
use crate::threads;
use core::ffi::{c_int, c_void};

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Exception {
    class: u64,
    cleanup: usize,
    private: [usize; 2],
}

type Context = *mut c_void;

const SEARCH_PHASE: c_int = 1;
const HANDLER_FOUND: c_int = 6;
const INSTALL_CONTEXT: c_int = 7;
const CONTINUE_UNWIND: c_int = 8;
const STAND_IN: u64 = u64::from_be_bytes(*b"STOCKADE");

unsafe extern "C" {
    fn _Unwind_GetLanguageSpecificData(context: Context) -> usize;
    fn _Unwind_GetRegionStart(context: Context) -> usize;
    fn _Unwind_SetGR(context: Context, register: c_int, value: *mut Exception);
    fn _Unwind_SetIP(context: Context, address: usize);
    fn _Unwind_Resume(exception: *mut Exception) -> !;
    fn _Unwind_Resume_or_Rethrow(exception: *mut Exception) -> c_int;
}

/// One routine serves all gates, because lld would merge two that lie in one section.
pub unsafe extern "C" fn personality(
    _version: c_int,
    actions: c_int,
    _class: u64,
    exception: *mut Exception,
    context: Context,
) -> c_int {
    // SAFETY: the context is a gate's, whose landing pad expects the exception in `rax`.
    unsafe {
        if actions & SEARCH_PHASE != 0 {
            let forward = [
                *super::FORWARD as usize,
                super::lean::forward as *const () as usize,
            ];
            let catches = forward.contains(&_Unwind_GetRegionStart(context));
            return if catches {
                HANDLER_FOUND
            } else {
                CONTINUE_UNWIND
            };
        }
        _Unwind_SetGR(context, 0, exception);
        _Unwind_SetIP(context, _Unwind_GetLanguageSpecificData(context));
    }
    INSTALL_CONTEXT
}

/// Replaces a panic in safe memory with a stand-in for its way through foreign frames. The real
/// one waits below the frame of the forward gate that will catch it.
pub unsafe extern "C" fn disguise(exception: *mut Exception) -> *mut Exception {
    extern "C" fn caught() -> ! {
        print(format_args!(
            "fatal runtime error: Rust panics must be rethrown, aborting"
        ));
        abort()
    }
    if !is_keyed(Span::sized(exception as usize, 1)) {
        return exception;
    }
    let stand_in = UnsafeHeap::allocate(size_of::<Exception>()).cast::<Exception>();
    if stand_in.is_null() {
        fatal!("out of memory while unwinding");
    }
    // SAFETY: the reverse gate calls this inside its frame, and keeps that word free.
    unsafe {
        let forward_frame = (*threads::current().callback.get()).safe_pointer;
        (forward_frame as *mut *mut Exception)
            .sub(1)
            .write(exception);
        stand_in.write(Exception {
            class: STAND_IN,
            cleanup: caught as *const () as usize,
            ..*exception
        });
    }
    stand_in
}

// A gate jumps to the next three as if its caller had called them.

pub unsafe extern "C" fn resume(exception: *mut Exception) -> ! {
    // SAFETY: the exception is in flight.
    unsafe { _Unwind_Resume(exception) }
}

pub unsafe extern "C" fn rethrow(exception: *mut Exception) -> ! {
    // SAFETY: the exception was just caught, or its unwinding is forced.
    unsafe { _Unwind_Resume_or_Rethrow(exception) };
    print(format_args!(
        "fatal runtime error: an exception left foreign code uncaught, aborting"
    ));
    abort()
}

pub unsafe extern "C" fn rethrow_on_safe_stack(caught: *mut Exception, real: *mut Exception) -> ! {
    // SAFETY: the exception was just caught. If it is a stand-in, `disguise` left `real`.
    unsafe {
        if (*caught).class != STAND_IN {
            rethrow(caught);
        }
        UnsafeHeap::free(caught.cast());
        rethrow(real)
    }
}
