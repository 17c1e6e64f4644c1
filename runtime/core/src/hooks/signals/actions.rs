//! The action that the program believes each signal to have, and the one that the kernel is given.
//!
//! `sigaction` may be called in a handler and after `vfork`, so nothing here takes a lock.

use super::delivery;
use crate::system::sealed::{Startup, sealed};
use crate::system::{keys, sys};
use core::ffi::c_int;
use core::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use core::{mem, ptr};
use libc::{SA_ONSTACK, SA_RESETHAND, SA_SIGINFO, SIG_DFL, SIG_IGN, SIGSEGV};

const LAST_SIGNAL: c_int = 64;
/// glibc's own, which its `sigaction` refuses.
pub const RESERVED: [c_int; 2] = [32, 33];

const SA_RESTORER: c_int = 0x400_0000;
/// The flags in which the kernel's action may differ from the program's.
const OVERRIDDEN: u64 = widen(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_RESTORER);
/// The largest mask that the kernel keeps.
const EVERY_SIGNAL: u64 = !(bit_of(libc::SIGKILL) | bit_of(libc::SIGSTOP));

sealed! {
    /// libc's way back from a handler, which debuggers and unwinders recognise.
    static RESTORER: usize = 0;
    static KNOWS_RESTORER: bool = false;
}

/// If not 0, the handler that the kernel is given in place of [`delivery::enter`].
static DETOUR: AtomicUsize = AtomicUsize::new(0);
/// The signals besides SIGSEGV that the runtime needs even if the program has no handler.
static ALSO_CAUGHT: AtomicU64 = AtomicU64::new(0);

/// As the system call takes it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Action {
    pub handler: usize,
    pub flags: u64,
    pub restorer: usize,
    pub mask: u64,
}

impl Action {
    /// As libc would complete it.
    pub fn new(handler: usize, flags: c_int, mask: u64) -> Self {
        find_restorer();
        Self {
            handler,
            flags: widen(flags | SA_RESTORER),
            restorer: *RESTORER,
            mask,
        }
    }

    pub fn has(self, flag: c_int) -> bool {
        self.flags & widen(flag) != 0
    }

    pub fn calls_handler(self) -> bool {
        !matches!(self.handler, SIG_DFL | SIG_IGN)
    }
}

/// Valid while the kernel's action leads to the runtime.
struct Believed {
    handler: AtomicUsize,
    flags: AtomicU64,
    mask: AtomicU64,
}

// SAFETY: all zeros is the default action.
static BELIEVED: [Believed; LAST_SIGNAL as usize] = unsafe { mem::zeroed() };

impl Believed {
    fn of(signal: c_int) -> &'static Self {
        &BELIEVED[bit_of(signal).ilog2() as usize]
    }

    fn get(&self) -> Action {
        Action {
            handler: self.handler.load(Relaxed),
            flags: self.flags.load(Relaxed),
            restorer: 0,
            mask: self.mask.load(Relaxed),
        }
    }

    fn set(&self, action: Action) {
        self.flags.store(action.flags, Relaxed);
        self.mask.store(action.mask & EVERY_SIGNAL, Relaxed);
        self.handler.store(action.handler, Relaxed);
    }
}

const fn widen(flags: c_int) -> u64 {
    flags as u32 as u64
}

/// Some bit, if there is no such signal.
pub const fn bit_of(signal: c_int) -> u64 {
    1u64.wrapping_shl(signal.wrapping_sub(1) as u32)
}

/// The part of a set that the kernel uses.
pub fn first_word(set: &mut libc::sigset_t) -> &mut u64 {
    // SAFETY: the set is an array of such words.
    unsafe { &mut *ptr::from_mut(set).cast() }
}

/// Has libc install an action as it is, to see which restorer it adds. A library may install a handler
/// before start-up has called this.
pub fn find_restorer() {
    unsafe extern "C" {
        fn __sigaction(_: c_int, new: *const libc::sigaction, old: *mut libc::sigaction) -> c_int;
    }
    if *KNOWS_RESTORER {
        return;
    }
    // SAFETY: start-up calls this before it seals, and before any thread can be created.
    let startup = &unsafe { Startup::new() };
    KNOWS_RESTORER.set(true, startup);
    // SAFETY: all zeros is a valid action, and the signal ends up with the one that it had.
    unsafe {
        let mut action = mem::zeroed();
        __sigaction(SIGSEGV, ptr::null(), &mut action);
        let inherited = exchange_in_kernel(SIGSEGV, None).ok();
        __sigaction(SIGSEGV, &action, ptr::null_mut());
        let completed = exchange_in_kernel(SIGSEGV, inherited);
        RESTORER.set(completed.unwrap_or_default().restorer, startup);
    }
}

fn is_always_caught(signal: c_int) -> bool {
    signal == SIGSEGV || ALSO_CAUGHT.load(Relaxed) & bit_of(signal) != 0
}

fn detour() -> Option<usize> {
    Some(DETOUR.load(Relaxed)).filter(|&address| address != 0)
}

/// The handler that the kernel is given.
fn entry() -> usize {
    detour().unwrap_or(delivery::enter as *const () as usize)
}

fn is_entry(handler: usize) -> bool {
    [delivery::enter as *const () as usize, entry()].contains(&handler)
}

/// From now on every handled signal, and each of `also_caught`, arrives at `detour`.
///
/// # Safety
/// `detour` must be code that goes on to [`delivery::enter`], with the stack and arguments it got.
pub unsafe fn reroute(detour: usize, also_caught: u64) {
    DETOUR.store(detour, Relaxed);
    ALSO_CAUGHT.store(also_caught, Relaxed);
    (1..=LAST_SIGNAL).for_each(adopt);
}

pub fn is_rerouted() -> bool {
    let _access = keys::open();
    detour().is_some()
}

/// glibc installs a handler of its own as it starts its first thread, which must take the detour too.
pub fn adopt_reserved() {
    if is_rerouted() {
        RESERVED.into_iter().for_each(adopt);
    }
}

unsafe fn exchange_in_kernel(signal: c_int, new: Option<Action>) -> Result<Action, c_int> {
    let mut old = Action::default();
    let new = new.as_ref().map_or(0, |new| ptr::from_ref(new) as usize);
    let arguments = [signal as usize, new, &raw mut old as usize, 8];
    // SAFETY: the caller vouches for the handler.
    unsafe { sys::call(libc::SYS_rt_sigaction, arguments) }.map(|_| old)
}

/// Sets the signal's action if there is a new one, and returns the old one.
///
/// # Safety
/// A new handler must be sound to run.
pub unsafe fn exchange(signal: c_int, new: Option<Action>) -> Result<Action, c_int> {
    if !(1..=LAST_SIGNAL).contains(&signal) {
        return Err(libc::EINVAL);
    }
    let _access = keys::open();
    let believed = Believed::of(signal).get();
    let installed = new.map(|new| {
        // The action may have been read from the kernel, without libc.
        if is_entry(new.handler) || !new.calls_handler() && !is_always_caught(signal) {
            return new;
        }
        Believed::of(signal).set(new);
        let dropped = if is_always_caught(signal) {
            SA_RESETHAND
        } else {
            0
        };
        Action {
            handler: entry(),
            flags: new.flags & !widen(dropped) | widen(SA_SIGINFO | SA_ONSTACK | SA_RESTORER),
            restorer: *RESTORER,
            mask: EVERY_SIGNAL,
        }
    });
    // SAFETY: the caller's promise, and the entry is a handler.
    let old = unsafe { exchange_in_kernel(signal, installed) }?;
    let is_ours = is_entry(old.handler);
    let was_reset = old.handler == SIG_DFL && old.has(SA_RESETHAND) && old.mask == EVERY_SIGNAL;
    if !is_ours && !was_reset {
        return Ok(old);
    }
    Ok(Action {
        handler: if is_ours { believed.handler } else { SIG_DFL },
        flags: old.flags & !OVERRIDDEN | believed.flags & OVERRIDDEN,
        restorer: if believed.has(SA_RESTORER) {
            old.restorer
        } else {
            0
        },
        mask: believed.mask,
    })
}

/// Routes a signal through the runtime, if its present action calls for that.
pub fn adopt(signal: c_int) {
    // SAFETY: the action is installed as it was read.
    unsafe {
        if let Ok(action) = exchange(signal, None)
            && (action.calls_handler() || is_always_caught(signal))
        {
            let _ = exchange(signal, Some(action));
        }
    }
}

/// What to do about a signal that has arrived.
pub fn take(signal: c_int) -> Action {
    let _access = keys::open();
    let action = Believed::of(signal).get();
    if action.calls_handler() && action.has(SA_RESETHAND) && is_always_caught(signal) {
        Believed::of(signal).handler.store(SIG_DFL, Relaxed);
    }
    action
}

/// Lets the signal end the process when it is next delivered.
pub fn stop_catching(signal: c_int) {
    // SAFETY: the default action is always valid.
    let _ = unsafe { exchange_in_kernel(signal, Some(Action::default())) };
}
