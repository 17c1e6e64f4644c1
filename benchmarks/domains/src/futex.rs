//! The least that a call into a sleeping process can cost: one wake and one wait each way.

use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

const CALLER: u32 = 0;
const PARTNER: u32 = 1;

#[derive(Clone, Copy)]
pub struct Partner(&'static AtomicU32);

impl Partner {
    pub fn start() -> Self {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS;
        // SAFETY: the page is zeroed and never unmapped, and this process has one thread.
        unsafe {
            let page = libc::mmap(null_mut(), 4096, access, flags, -1, 0);
            assert_ne!(page, libc::MAP_FAILED);
            let partner = Self(&*page.cast());
            let child = libc::fork();
            assert!(child >= 0);
            if child == 0 {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                loop {
                    partner.wait_while(CALLER);
                    partner.give(CALLER);
                }
            }
            partner
        }
    }

    pub fn round_trip(self) {
        self.give(PARTNER);
        self.wait_while(PARTNER);
    }

    fn give(self, turn: u32) {
        self.0.store(turn, Release);
        // SAFETY: waking does not touch the word.
        unsafe { libc::syscall(libc::SYS_futex, self.0.as_ptr(), libc::FUTEX_WAKE, 1) };
    }

    fn wait_while(self, turn: u32) {
        while self.0.load(Acquire) == turn {
            let for_ever = null::<libc::timespec>();
            // SAFETY: waiting only reads the word.
            unsafe {
                libc::syscall(
                    libc::SYS_futex,
                    self.0.as_ptr(),
                    libc::FUTEX_WAIT,
                    turn,
                    for_ever,
                )
            };
        }
    }
}
