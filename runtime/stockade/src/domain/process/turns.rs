//! How two processes take turns at a mailbox. Short turns run on two CPUs, with a moment's spinning
//! and then a futex. Long ones share a CPU if there is a [`Baton`].

use super::baton::{self, Baton};
use crate::domain::mailbox::Mailbox;
use std::cell::Cell;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::time::{Duration, Instant};
use std::{hint, ptr};

/// The lowest bit of the mailbox's word. A new mailbox is the guest's.
const GUEST: u32 = 0;
const HOST: u32 = 1;

/// The other side waits on the futex.
const ASLEEP: u32 = 1 << 1;
/// The host waits for the baton.
const LISTENING: u32 = 1 << 2;
/// The guest's turn outlasted the host's spinning.
const WAS_LONG: u32 = 1 << 3;
/// From this bit on is the CPU on which the other side ended its turn.
const CPU_SHIFT: u32 = 8;

/// About the cost of sleeping and being woken, so that spinning at worst doubles it.
const SPIN: Duration = Duration::from_micros(20);

fn cpu_bits() -> u32 {
    // SAFETY: always sound.
    (unsafe { libc::sched_getcpu() } as u32) << CPU_SHIFT
}

fn is_turn_of(mailbox: Mailbox, side: u32) -> bool {
    mailbox.header().turn.load(Acquire) & 1 == side
}

/// Returns the previous word.
fn give(mailbox: Mailbox, word: u32) -> u32 {
    let turn = &mailbox.header().turn;
    let before = turn.swap(word | cpu_bits(), AcqRel);
    if before & ASLEEP != 0 {
        // SAFETY: waking does not touch the word.
        unsafe { libc::syscall(libc::SYS_futex, turn.as_ptr(), libc::FUTEX_WAKE, i32::MAX) };
    }
    before
}

/// `given` is the word that this side's last [`give`] replaced.
fn spin(mailbox: Mailbox, side: u32, given: u32) {
    // On the same CPU it would only keep the other side from running.
    if (given ^ cpu_bits()) >> CPU_SHIFT != 0 {
        let start = Instant::now();
        while !is_turn_of(mailbox, side) && start.elapsed() < SPIN {
            hint::spin_loop();
        }
    }
}

/// Sets a flag and returns the new word, unless the turn has come.
fn announce(mailbox: Mailbox, side: u32, flag: u32) -> Option<u32> {
    let turn = &mailbox.header().turn;
    let seen = turn.load(Acquire);
    let exchange = || turn.compare_exchange(seen, seen | flag, AcqRel, Acquire);
    (seen & 1 != side && exchange().is_ok()).then_some(seen | flag)
}

/// It may give up early.
fn sleep(mailbox: Mailbox, side: u32, timeout: Option<Duration>) {
    let Some(word) = announce(mailbox, side, ASLEEP) else {
        return;
    };
    let timeout = timeout.map(|timeout| libc::timespec {
        tv_sec: timeout.as_secs() as i64,
        tv_nsec: timeout.subsec_nanos().into(),
    });
    let timeout = timeout.as_ref().map_or(ptr::null(), ptr::from_ref);
    let turn = mailbox.header().turn.as_ptr();
    // SAFETY: the kernel only reads the word and the timeout.
    unsafe { libc::syscall(libc::SYS_futex, turn, libc::FUTEX_WAIT, word, timeout) };
}

/// For the guest: lets the host have a turn.
pub fn yield_to_host(mailbox: Mailbox) {
    thread_local!(static RESUMED: Cell<Option<Instant>> = const { Cell::new(None) });
    let was_long = RESUMED.get().is_some_and(|since| since.elapsed() > SPIN);
    let given = give(mailbox, HOST | if was_long { WAS_LONG } else { 0 });
    match given & LISTENING {
        0 => spin(mailbox, GUEST, given),
        _ => baton::park(),
    }
    while !is_turn_of(mailbox, GUEST) {
        sleep(mailbox, GUEST, None);
    }
    RESUMED.set(Some(Instant::now()));
}

/// For a guest that is about to exit. A signal handler may call it.
pub fn leave_to_host(mailbox: Mailbox) {
    if give(mailbox, HOST) & LISTENING != 0 {
        baton::park();
    }
}

/// The host's side.
pub struct Turns {
    mailbox: Mailbox,
    baton: Option<Baton>,
    /// A bit for each of the guest's latest turns, set if it was long. One call may take several.
    long_turns: u8,
    is_listening: bool,
}

impl Turns {
    pub fn new(mailbox: Mailbox, baton: Option<Baton>) -> Self {
        Self {
            mailbox,
            baton,
            long_turns: 0,
            is_listening: false,
        }
    }

    pub fn is_ours(&self) -> bool {
        is_turn_of(self.mailbox, HOST)
    }

    pub fn give(&mut self) {
        let was_long = self.mailbox.header().turn.load(Relaxed) & WAS_LONG != 0;
        self.long_turns = self.long_turns << 1 | u8::from(was_long);
        // A single one may be a short turn that was preempted.
        self.is_listening = self.baton.is_some() && self.long_turns.count_ones() > 1;
        let flag = if self.is_listening { LISTENING } else { 0 };
        let given = give(self.mailbox, GUEST | flag);
        if let Some(baton) = &mut self.baton {
            baton.pass();
        }
        if !self.is_listening {
            spin(self.mailbox, HOST, given);
        }
    }

    /// Returns whether the turn has come. It may give up early.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        match &mut self.baton {
            Some(baton) if self.is_listening => {
                // After a signal, the guest may have parked again when it was already its turn.
                if baton.take(timeout) && !is_turn_of(self.mailbox, HOST) {
                    baton.pass();
                }
            }
            baton => {
                sleep(self.mailbox, HOST, Some(timeout));
                // That may be why it has not answered, and only listening would show it.
                self.is_listening =
                    baton.is_some() && announce(self.mailbox, HOST, LISTENING).is_some();
            }
        }
        self.is_ours()
    }
}
