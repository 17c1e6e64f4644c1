//! libc's ways to install a signal handler. Its own versions would not call `sigaction` below.
//!
//! The kernel starts a handler with the shared key only, which is right for foreign code but would
//! kill it on a safe stack. So the kernel delivers every signal to the runtime, on the runtime's
//! signal stack, and the actions and signal stacks that the program sets are kept here.

pub mod actions;
pub mod alternate;
pub mod delivery;
pub mod fault;
mod placement;

pub use alternate::set_alternate_stack;

use super::mapping::wrappers;
use crate::system::keys;
use crate::system::sys::{self, Outcome};
use actions::{Action, RESERVED, bit_of, first_word};
use core::ffi::c_int;
use core::mem;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use libc::{SA_RESTART, SIG_ERR, SIG_IGN, sighandler_t};

const SIG_HOLD: sighandler_t = 2;

/// The signals for which `signal` is not to ask that system calls be restarted.
static INTERRUPTING: AtomicU64 = AtomicU64::new(0);

wrappers! {
    fn sigaction(signal, new, old) = exchange_records(signal as c_int, new as _, old as _);
    fn sigaltstack(new, old) = set_alternate_stack(new as _, old);
    fn sigignore(signal) = install(signal as c_int, SIG_IGN, 0, 0).map(|_| 0);
    fn siginterrupt(signal, interrupts) = set_interrupting(signal as c_int, interrupts as c_int != 0);
    fn sigset(signal, handler) = set_or_hold(signal as c_int, handler);
}

unsafe fn exchange(signal: c_int, new: Option<Action>) -> Result<Action, c_int> {
    if RESERVED.contains(&signal) {
        return Err(libc::EINVAL);
    }
    // SAFETY: the caller vouches for the handler.
    unsafe { actions::exchange(signal, new) }
}

/// The caller passes null or valid pointers, which are used with its own rights.
unsafe fn exchange_records(
    signal: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> Outcome {
    // SAFETY: the caller's promise. A restorer is 0 or a function.
    unsafe {
        let new = new.as_ref().copied().map(|mut new| {
            let mask = *first_word(&mut new.sa_mask);
            Action::new(new.sa_sigaction, new.sa_flags, mask)
        });
        let previous = exchange(signal, new)?;
        if let Some(old) = old.as_mut() {
            old.sa_sigaction = previous.handler;
            old.sa_flags = previous.flags as c_int;
            old.sa_restorer = mem::transmute::<usize, Option<extern "C" fn()>>(previous.restorer);
            *first_word(&mut old.sa_mask) = previous.mask;
        }
    }
    Ok(0)
}

/// Returns the old handler.
unsafe fn install(signal: c_int, handler: sighandler_t, flags: c_int, mask: u64) -> Outcome {
    if handler == SIG_ERR {
        return Err(libc::EINVAL);
    }
    // SAFETY: the caller vouches for the handler.
    unsafe { exchange(signal, Some(Action::new(handler, flags, mask))) }.map(|old| old.handler)
}

unsafe fn install_lasting(signal: c_int, handler: sighandler_t) -> Outcome {
    let restarts = {
        let _access = keys::open();
        INTERRUPTING.load(Relaxed) & bit_of(signal) == 0
    };
    let flags = if restarts { SA_RESTART } else { 0 };
    // SAFETY: the caller vouches for the handler.
    unsafe { install(signal, handler, flags, bit_of(signal)) }
}

unsafe fn install_once(signal: c_int, handler: sighandler_t) -> Outcome {
    // SAFETY: the caller vouches for the handler.
    unsafe { install(signal, handler, libc::SA_RESETHAND | libc::SA_NODEFER, 0) }
}

wrappers! {
    fn signal(number, handler) = install_lasting(number as c_int, handler);
    fn bsd_signal(number, handler) = install_lasting(number as c_int, handler);
    fn ssignal(number, handler) = install_lasting(number as c_int, handler);
    fn sysv_signal(number, handler) = install_once(number as c_int, handler);
    fn __sysv_signal(number, handler) = install_once(number as c_int, handler);
}

unsafe fn set_interrupting(signal: c_int, interrupts: bool) -> Outcome {
    // SAFETY: this only reads the action.
    let mut action = unsafe { exchange(signal, None) }?;
    let _access = keys::open();
    if interrupts {
        INTERRUPTING.fetch_or(bit_of(signal), Relaxed);
        action.flags &= !(SA_RESTART as u64);
    } else {
        INTERRUPTING.fetch_and(!bit_of(signal), Relaxed);
        action.flags |= SA_RESTART as u64;
    }
    let action = Action::new(action.handler, action.flags as c_int, action.mask);
    // SAFETY: the handler stays the same.
    unsafe { exchange(signal, Some(action)) }.map(|_| 0)
}

unsafe fn set_or_hold(signal: c_int, handler: sighandler_t) -> Outcome {
    // SAFETY: the caller vouches for the handler.
    let (old, how) = unsafe {
        match handler {
            SIG_HOLD => (exchange(signal, None)?.handler, libc::SIG_BLOCK),
            _ => (install(signal, handler, 0, 0)?, libc::SIG_UNBLOCK),
        }
    };
    let was_held = sys::change_signal_mask(how, bit_of(signal)) & bit_of(signal) != 0;
    Ok(if was_held { SIG_HOLD } else { old })
}
