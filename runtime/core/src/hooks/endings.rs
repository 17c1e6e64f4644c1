//! libc's ways to end a program or a thread all start by writing its own state, which a guest on a
//! protection key cannot. These give the fault its proper name instead.

use super::next;
use crate::system::print::c_text;
use crate::system::{guest, keys};
use core::ffi::{c_char, c_uint};
use core::fmt;
use stockade_abi::fault::FaultKind;

fn abort_guest(detail: fmt::Arguments) {
    if keys::in_domain() {
        guest::end(FaultKind::Abort, detail);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn abort() -> ! {
    abort_guest(format_args!(""));
    // SAFETY: always sound.
    unsafe { next::abort()() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __stack_chk_fail() -> ! {
    abort_guest(format_args!("a stack canary was smashed"));
    // SAFETY: always sound.
    unsafe { next::__stack_chk_fail()() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __assert_fail(
    assertion: *const c_char,
    file: *const c_char,
    line: c_uint,
    function: *const c_char,
) -> ! {
    // SAFETY: the caller passes C strings.
    unsafe {
        abort_guest(format_args!(
            "`{}` failed",
            c_text(assertion).unwrap_or_default()
        ));
        next::__assert_fail()(assertion, file, line, function)
    }
}
