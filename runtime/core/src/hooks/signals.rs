//! Puts every signal handler on the signal stack. The kernel starts a handler with the shared key
//! only, which is right for foreign code but would kill it on a safe stack.

use super::mapping::{permit, wrappers};
use crate::ranges::Span;
use crate::sys::{self, Outcome};
use crate::{domain, fault, keys, threads};
use core::ffi::c_int;
use libc::{sighandler_t, stack_t};

unsafe extern "C" {
    #[link_name = "__sigaction"]
    pub fn libc_sigaction(
        signal: c_int,
        new: *const libc::sigaction,
        old: *mut libc::sigaction,
    ) -> c_int;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(
    signal: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> c_int {
    // SAFETY: the caller passes null or valid pointers, which are used with its own rights.
    unsafe {
        let mut new = new.as_ref().copied();
        if signal == libc::SIGSEGV {
            let previous = fault::chain(new);
            if !old.is_null() {
                old.write(previous);
            }
            return 0;
        }
        if let Some(action) = &mut new
            && !matches!(action.sa_sigaction, libc::SIG_DFL | libc::SIG_IGN)
        {
            action.sa_flags |= libc::SA_ONSTACK;
        }
        domain::signals::install(
            signal,
            new.as_ref().map_or(core::ptr::null(), |new| new),
            old,
        )
    }
}

/// libc's own versions would not call the `sigaction` above.
unsafe fn install(signal: c_int, handler: sighandler_t, flags: c_int) -> sighandler_t {
    if handler == libc::SIG_ERR {
        sys::set_errno(libc::EINVAL);
        return libc::SIG_ERR;
    }
    // SAFETY: all zeros is the default action, and the caller vouches for the handler.
    unsafe {
        let mut old: libc::sigaction = core::mem::zeroed();
        let new = libc::sigaction {
            sa_sigaction: handler,
            sa_flags: flags,
            ..old
        };
        match sigaction(signal, &new, &mut old) {
            0 => old.sa_sigaction,
            _ => libc::SIG_ERR,
        }
    }
}

macro_rules! installers {
    ($($($name:ident),* = $flags:expr;)*) => {$($(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(signal: c_int, handler: sighandler_t) -> sighandler_t {
            // SAFETY: the same contract.
            unsafe { install(signal, handler, $flags) }
        }
    )*)*};
}

installers! {
    signal, bsd_signal = libc::SA_RESTART;
    sysv_signal, __sysv_signal = libc::SA_RESETHAND | libc::SA_NODEFER;
}

wrappers! {
    fn sigaltstack(new, old) = set_alternate_stack(new as _, old);
}

/// A program may bring its own stack, but a thread is never left without one.
pub unsafe fn set_alternate_stack(new: *const stack_t, old: usize) -> Outcome {
    // SAFETY: the caller passes null or valid pointers.
    let stack = unsafe { new.as_ref().copied() };
    let disables = stack.is_some_and(|stack| stack.ss_flags & libc::SS_DISABLE != 0);
    if let Some(stack) = stack.filter(|_| !disables) {
        permit(
            "sigaltstack",
            Span::sized(stack.ss_sp as usize, stack.ss_size),
        )?;
    }
    // SAFETY: as above, and the kernel will write frames only where the caller could.
    unsafe { sys::call(libc::SYS_sigaltstack, [new as usize, old]) }?;
    if stack.is_some() {
        domain::forget_preparation();
    }
    if disables {
        let _access = keys::open();
        threads::install_signal_stack(threads::current());
    }
    Ok(0)
}
