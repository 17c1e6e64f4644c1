//! The one lock that serialises changes to the runtime's tables.
//!
//! It blocks signals, because a handler may need the lock or search a table that is half changed.
//! Nothing allocates while it is held.

use super::{keys, sys};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU64};

const FREE: u32 = 0;
const TAKEN: u32 = 1;
const CONTENDED: u32 = 2;

static STATE: AtomicU32 = AtomicU32::new(FREE);
static HOLDERS_MASK: AtomicU64 = AtomicU64::new(0);

/// Proof that the lock is held and that the tables are accessible.
pub struct Locked {
    _access: keys::Access,
}

pub fn lock() -> Locked {
    let access = keys::open();
    acquire();
    Locked { _access: access }
}

impl Drop for Locked {
    fn drop(&mut self) {
        release();
    }
}

/// Keeps the tables whole across `fork`, until [`resume_after_fork`].
pub fn hold_for_fork() {
    let _access = keys::open();
    acquire();
}

pub fn resume_after_fork() -> Locked {
    Locked {
        _access: keys::open(),
    }
}

fn acquire() {
    let mask = sys::swap_signal_mask(!0);
    if STATE.compare_exchange(FREE, TAKEN, Acquire, Relaxed) != Ok(FREE) {
        while STATE.swap(CONTENDED, Acquire) != FREE {
            futex(libc::FUTEX_WAIT, CONTENDED);
        }
    }
    HOLDERS_MASK.store(mask, Relaxed);
}

fn release() {
    let mask = HOLDERS_MASK.load(Relaxed);
    if STATE.swap(FREE, Release) == CONTENDED {
        futex(libc::FUTEX_WAKE, 1);
    }
    sys::swap_signal_mask(mask);
}

fn futex(operation: i32, value: u32) {
    let operation = (operation | libc::FUTEX_PRIVATE_FLAG) as usize;
    let arguments = [STATE.as_ptr() as usize, operation, value as usize];
    // SAFETY: waiting and waking only read the word.
    let _ = unsafe { sys::call(libc::SYS_futex, arguments) };
}
