//! `setcontext` and `swapcontext`, which are called behind a gate and may resume confined code.
//!
//! A context that `swapcontext` saved resumes in this hook and then in its gate, which both put
//! their own rights back. One that `getcontext` saved resumes in its caller, with no gate to do so.

use super::next;
use crate::gates;
use crate::gates::targets::CONFINED_TEXT;
use crate::memory::space::SAFE_SPACE;
use crate::system::keys;
use core::ffi::c_int;
use libc::ucontext_t;

/// Runs `switch` with the rights that the code of `target` needs.
unsafe fn with_rights_for(target: *const ucontext_t, switch: impl FnOnce() -> c_int) -> c_int {
    // SAFETY: the caller passes a context, which is read with its own rights.
    let registers = unsafe { (*target).uc_mcontext.gregs };
    let [code, stack] = [libc::REG_RIP, libc::REG_RSP].map(|it| registers[it as usize] as usize);
    let was_closed = keys::closed();
    let _access = CONFINED_TEXT.contains(code).then(keys::open);
    if CONFINED_TEXT.contains(code) && SAFE_SPACE.contains(stack) {
        gates::abandon_frames(stack);
    }
    let result = switch();
    if was_closed {
        // SAFETY: this stack was in use without the key before.
        unsafe { keys::close() };
    }
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setcontext(target: *const ucontext_t) -> c_int {
    // SAFETY: the caller follows the contract of `setcontext`.
    unsafe { with_rights_for(target, || next::setcontext()(target)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn swapcontext(current: *mut ucontext_t, target: *const ucontext_t) -> c_int {
    // libc saves `current` after the key has been opened.
    crate::checks::check(current as usize, size_of::<ucontext_t>(), None);
    // SAFETY: the caller follows the contract of `swapcontext`.
    unsafe { with_rights_for(target, || next::swapcontext()(current, target)) }
}
