//! How two processes take turns at a mailbox: a futex, and a moment's spinning before it.

use crate::domain::mailbox::Mailbox;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::time::{Duration, Instant};
use std::{hint, ptr, thread};

/// A new mailbox is the guest's.
#[derive(Clone, Copy)]
pub enum Side {
    Guest,
    Host,
}

/// Set beside the side by one that needs waking.
const ASLEEP: u32 = 2;

/// About the cost of sleeping and being woken, so that spinning at worst doubles it.
const SPIN: Duration = Duration::from_micros(20);

/// Reads files, so a helper must ask before it takes on a list of system calls.
pub fn has_other_cores() -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    *ANSWER.get_or_init(|| thread::available_parallelism().is_ok_and(|cores| cores.get() > 1))
}

pub fn give(mailbox: Mailbox, to: Side) {
    let turn = &mailbox.header().turn;
    if turn.swap(to as u32, AcqRel) & ASLEEP != 0 {
        // SAFETY: waking does not touch the word.
        unsafe { libc::syscall(libc::SYS_futex, turn.as_ptr(), libc::FUTEX_WAKE, i32::MAX) };
    }
}

pub fn is_turn_of(mailbox: Mailbox, side: Side) -> bool {
    mailbox.header().turn.load(Acquire) & 1 == side as u32
}

/// Returns whether the turn has come. It may give up early.
pub fn wait(mailbox: Mailbox, side: Side, timeout: Option<Duration>) -> bool {
    if has_other_cores() {
        let start = Instant::now();
        while !is_turn_of(mailbox, side) && start.elapsed() < SPIN {
            hint::spin_loop();
        }
    }
    let turn = &mailbox.header().turn;
    let seen = turn.load(Acquire);
    if seen & 1 != side as u32
        && turn
            .compare_exchange(seen, seen | ASLEEP, AcqRel, Acquire)
            .is_ok()
    {
        let timeout = timeout.map(|timeout| libc::timespec {
            tv_sec: timeout.as_secs() as i64,
            tv_nsec: timeout.subsec_nanos().into(),
        });
        let timeout = timeout.as_ref().map_or(ptr::null(), ptr::from_ref);
        // SAFETY: the kernel only reads the word and the timeout.
        unsafe {
            libc::syscall(
                libc::SYS_futex,
                turn.as_ptr(),
                libc::FUTEX_WAIT,
                seen | ASLEEP,
                timeout,
            )
        };
    }
    is_turn_of(mailbox, side)
}
