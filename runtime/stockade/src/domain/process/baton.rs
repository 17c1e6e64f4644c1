//! Hands a CPU from the host to a helper and back.
//!
//! A futex wakes the other side on an idle CPU, which is slow to start and has none of the data in
//! its caches. Since Linux 6.6, a seccomp notification and its answer can wake it on the CPU that
//! the waker is about to leave. The filter here forbids nothing: it gives the helper one call that
//! wakes the host, and that sleeps until the host answers.
//!
//! Only the mailbox says whose turn it is, so a notification that is stale or forged does no harm.

use super::check;
use crate::abi::domain::{NOTIF_RECV, NOTIF_SEND, NOTIF_SET_FLAGS};
use crate::runtime;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::time::Duration;
use std::{io, mem, ptr};

/// No futex operation has this number. Any filter that the program is under lets `futex` through.
const PARK: u32 = 0x5354_4b7f;

const SYNC_WAKE_UP: u64 = 1;

/// For a helper. Returns the descriptor from which the host makes its [`Baton`].
pub fn install() -> io::Result<OwnedFd> {
    const X86_64: u32 = 0xc000_003e;
    let instruction = |code: u32, k, jf| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let load = |offset| instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, 0);
    let or_skip = |value, count| instruction(libc::BPF_JMP | libc::BPF_JEQ, value, count);
    let mut filter = [
        load(mem::offset_of!(libc::seccomp_data, nr)),
        or_skip(libc::SYS_futex as u32, 5),
        load(mem::offset_of!(libc::seccomp_data, arch)),
        or_skip(X86_64, 3),
        load(mem::offset_of!(libc::seccomp_data, args) + size_of::<u64>()),
        or_skip(PARK, 1),
        instruction(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0),
        instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_mut_ptr(),
    };
    let (mode, flags) = (
        libc::SECCOMP_SET_MODE_FILTER,
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
    );
    // SAFETY: the kernel only reads the program, and a new descriptor has no other owner.
    unsafe {
        let listener = check(libc::syscall(libc::SYS_seccomp, mode, flags, &program))?;
        Ok(OwnedFd::from_raw_fd(listener as i32))
    }
}

/// For a helper: wakes the host, and sleeps until it answers or a signal arrives.
pub fn park() {
    // SAFETY: an unknown operation touches no memory.
    unsafe { libc::syscall(libc::SYS_futex, ptr::null::<u32>(), PARK, 0, 0) };
}

/// The host's end.
pub struct Baton {
    listener: OwnedFd,
    /// The notification whose answer the helper is waiting for.
    parked: Option<u64>,
}

impl Baton {
    /// `None` before Linux 6.6.
    pub fn new(listener: OwnedFd) -> Option<Self> {
        let baton = Self {
            listener,
            parked: None,
        };
        baton.request(NOTIF_SET_FLAGS, SYNC_WAKE_UP).map(|_| baton)
    }

    /// `value` is the flags, or the number of a notification. So is the result.
    fn request(&self, request: usize, value: u64) -> Option<u64> {
        // SAFETY: this module's three requests write nothing but the callee's own buffer.
        let result =
            unsafe { runtime::domain_baton_request(self.listener.as_raw_fd(), request, value) };
        (result != -1).then_some(result as u64)
    }

    /// Wakes the helper if it is parked, and no signal has woken it since.
    pub fn pass(&mut self) {
        if let Some(notification) = self.parked.take() {
            self.request(NOTIF_SEND, notification);
        }
    }

    /// Returns whether the helper has parked. It may give up early.
    pub fn take(&mut self, timeout: Duration) -> bool {
        let mut interest = libc::pollfd {
            fd: self.listener.as_raw_fd(),
            events: libc::POLLIN,
            revents: 0,
        };
        // SAFETY: there is one entry.
        unsafe { libc::poll(&mut interest, 1, timeout.as_millis() as i32) };
        // After POLLIN this does not block, even if the notification has been withdrawn.
        if interest.revents & libc::POLLIN != 0 {
            self.parked = self.request(NOTIF_RECV, 0);
        }
        self.parked.is_some()
    }
}
