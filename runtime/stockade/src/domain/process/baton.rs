//! Hands a CPU from the host to a helper and back.
//!
//! A futex wakes the other side on an idle CPU, which is slow to start and has none of the data in
//! its caches. Since Linux 6.6, a seccomp notification and its answer can wake it on the CPU that
//! the waker is about to leave. The filter here forbids nothing: it gives the helper one call that
//! wakes the host, and that sleeps until the host answers.
//!
//! Only the mailbox says whose turn it is, so a notification that is stale or forged does no harm.

use super::check;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::time::Duration;
use std::{io, mem, ptr};

/// No futex operation has this number. Any filter that the program is under lets `futex` through.
const PARK: u32 = 0x5354_4b7f;

const NOTIF_RECV: libc::Ioctl = 0xc050_2100;
const NOTIF_SEND: libc::Ioctl = 0xc018_2101;
const NOTIF_SET_FLAGS: libc::Ioctl = 0x4008_2104;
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
    /// Fails before Linux 6.6.
    pub fn new(listener: OwnedFd) -> io::Result<Self> {
        // SAFETY: the argument is a number.
        check(unsafe { libc::ioctl(listener.as_raw_fd(), NOTIF_SET_FLAGS, SYNC_WAKE_UP) })?;
        Ok(Self {
            listener,
            parked: None,
        })
    }

    /// Wakes the helper if it is parked.
    pub fn pass(&mut self) {
        let Some(id) = self.parked.take() else {
            return;
        };
        let mut answer = libc::seccomp_notif_resp {
            id,
            val: 0,
            error: 0,
            flags: 0,
        };
        // SAFETY: the request takes that structure. It fails if a signal has woken the helper.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), NOTIF_SEND, &raw mut answer) };
    }

    /// Returns whether the helper has parked. It may give up early.
    pub fn take(&mut self, timeout: Duration) -> bool {
        let mut interest = libc::pollfd {
            fd: self.listener.as_raw_fd(),
            events: libc::POLLIN,
            revents: 0,
        };
        // SAFETY: each call is given the structure that it takes, and the second wants zeros. It
        // does not block after POLLIN, even if the notification has been withdrawn.
        self.parked = unsafe {
            let mut notification: libc::seccomp_notif = mem::zeroed();
            libc::poll(&mut interest, 1, timeout.as_millis() as i32);
            (interest.revents & libc::POLLIN != 0
                && libc::ioctl(interest.fd, NOTIF_RECV, &raw mut notification) == 0)
                .then_some(notification.id)
        };
        self.parked.is_some()
    }
}
