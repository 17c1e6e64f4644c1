//! The process back end.
//!
//! The host starts its own executable again as a [`spawner`], which stops before `main` and forks a
//! [`helper`] for each instance. Forking the host itself would hand over its secrets, its
//! descriptors and whatever locks its other threads hold.

mod baton;
mod helper;
mod socket;
mod spawner;
mod turns;

pub use helper::is_helper_of;
pub use spawner::{Constructor, intercept};

use super::function::Function;
use super::mailbox::{Mailbox, Message};
use super::{Fault, FaultKind};
use baton::Baton;
use spawner::Child;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::os::unix::net::UnixStream;
use std::ptr::{self, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;
use turns::Turns;

const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

/// A helper reports most deaths itself. For the others, the host asks after these delays.
const FIRST_ENQUIRY: Duration = Duration::from_millis(10);
const SLOWEST_ENQUIRY: Duration = Duration::from_millis(200);

/// Cleared when the system turns out to have none.
static HAS_BATONS: AtomicBool = AtomicBool::new(true);

/// The host's handle on a helper process.
pub struct Helper {
    child: Child,
    turns: Turns,
    shared: Shared,
    is_reachable: bool,
}

impl Helper {
    /// Any function of the domain tells the helper which one it is.
    pub fn start(function: &Function) -> Result<Self, Fault> {
        // Setting a baton up costs more than it saves in one call.
        if function.domain.is_transient || !HAS_BATONS.load(Relaxed) {
            return Self::start_with(function, false);
        }
        // A filter that the program is under may kill a helper for trying.
        Self::start_with(function, true).or_else(|fault| {
            let helper = Self::start_with(function, false)?;
            HAS_BATONS.fetch_and(fault.kind() == FaultKind::Unavailable, Relaxed);
            Ok(helper)
        })
    }

    fn spawn(function: &Function, wants_baton: bool) -> io::Result<Self> {
        let size = Mailbox::size_for(function.domain.buffer_size);
        let file = memory_file(size)?;
        let shared = Shared::map(&file, size)?;
        let (line, theirs) = UnixStream::pair()?;
        socket::send(&line, [wants_baton.into(), 0], Some(file.as_fd()))?;
        let child = Child::spawn(function.number(), theirs)?;
        let answer = loop {
            match socket::receive(&line) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                answer => break answer?,
            }
        };
        let baton = answer.and_then(|(_, listener)| listener).map(Baton::new);
        HAS_BATONS.fetch_and(!matches!(baton, Some(None)), Relaxed);
        Ok(Self {
            child,
            turns: Turns::new(shared.0, baton.flatten()),
            shared,
            is_reachable: false,
        })
    }

    fn start_with(function: &Function, wants_baton: bool) -> Result<Self, Fault> {
        let mut helper = Self::spawn(function, wants_baton)
            .map_err(|error| Fault::new(FaultKind::Unavailable, error))?;
        // The system's policy on tracing may forbid it.
        if let Message::Ready { address } = helper.await_message()? {
            helper.is_reachable = helper.read(address, 1, &mut Vec::new()).is_some();
        }
        Ok(helper)
    }

    pub fn mailbox(&self) -> Mailbox {
        self.shared.0
    }

    pub fn exchange(&mut self, message: Message) -> Result<Message, Fault> {
        self.mailbox().post(message);
        self.turns.give();
        self.await_message()
    }

    fn await_message(&mut self) -> Result<Message, Fault> {
        let mut patience = FIRST_ENQUIRY;
        while !self.turns.wait(patience) {
            if let Some(fault) = self.child.death() {
                return match self.turns.is_ours() {
                    true => self.mailbox().collect(),
                    false => Err(fault),
                };
            }
            patience = SLOWEST_ENQUIRY.min(2 * patience);
        }
        self.mailbox().collect()
    }

    pub fn is_reachable(&self) -> bool {
        self.is_reachable
    }

    pub fn read(&self, address: usize, length: usize, bytes: &mut Vec<u8>) -> Option<()> {
        bytes.try_reserve_exact(length).ok()?;
        let start = bytes.as_mut_ptr();
        transfer(length, |done| {
            let local = span(start.wrapping_add(done), length - done);
            let remote = span(
                ptr::without_provenance(address.wrapping_add(done)),
                length - done,
            );
            // SAFETY: the local range is the vector's spare capacity.
            unsafe { libc::process_vm_readv(self.child.id(), &local, 1, &remote, 1, 0) }
        })?;
        // SAFETY: the kernel has written that many bytes.
        unsafe { bytes.set_len(length) };
        Some(())
    }

    pub fn write(&self, address: usize, bytes: &[u8]) -> Option<()> {
        transfer(bytes.len(), |done| {
            let rest = &bytes[done..];
            let local = span(rest.as_ptr(), rest.len());
            let remote = span(
                ptr::without_provenance(address.wrapping_add(done)),
                rest.len(),
            );
            // SAFETY: only the helper's memory changes. Its number is not reused until it is dropped.
            unsafe { libc::process_vm_writev(self.child.id(), &local, 1, &remote, 1, 0) }
        })
    }
}

fn span(start: *const u8, length: usize) -> libc::iovec {
    libc::iovec {
        iov_base: start.cast_mut().cast(),
        iov_len: length,
    }
}

/// One system call moves at most 2 GiB.
fn transfer(length: usize, mut step: impl FnMut(usize) -> isize) -> Option<()> {
    let mut done = 0;
    while done < length {
        done += usize::try_from(step(done))
            .ok()
            .filter(|&moved| moved > 0)?;
    }
    Some(())
}

fn memory_file(size: usize) -> io::Result<File> {
    let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
    // SAFETY: the name is a C string, and a new descriptor has no other owner.
    let file =
        unsafe { File::from_raw_fd(check(libc::memfd_create(c"stockade".as_ptr(), flags))?) };
    file.set_len(size as u64)?;
    // A file that shrank would make the host's own accesses fault.
    // SAFETY: the descriptor is ours.
    check(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, libc::F_SEAL_SHRINK) })?;
    Ok(file)
}

fn check<T: Into<i64> + Copy>(result: T) -> io::Result<T> {
    match result.into() {
        ..0 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}

struct Shared(Mailbox);

impl Shared {
    fn map(file: &File, size: usize) -> io::Result<Self> {
        // SAFETY: a new mapping replaces nothing, and lasts until this value is dropped.
        unsafe {
            let start = libc::mmap(
                null_mut(),
                size,
                READ_WRITE,
                libc::MAP_SHARED,
                file.as_raw_fd(),
                0,
            );
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            // A dump would fill every page of it.
            libc::madvise(start, size, libc::MADV_DONTDUMP);
            Ok(Self(Mailbox::new(start.cast(), size)))
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: no reply outlives its instance.
        unsafe { libc::munmap(self.0.start().cast(), self.0.size()) };
    }
}

/// This process's number. It is kept in a page that `fork` clears, which saves a system call.
pub fn id() -> u32 {
    static CACHE: OnceLock<Option<&AtomicU32>> = OnceLock::new();
    let cache = CACHE.get_or_init(|| {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the page is new, zeroed and never unmapped.
        unsafe {
            let page = libc::mmap(null_mut(), 4096, READ_WRITE, flags, -1, 0);
            let is_cleared =
                page != libc::MAP_FAILED && libc::madvise(page, 4096, libc::MADV_WIPEONFORK) == 0;
            is_cleared.then(|| &*page.cast())
        }
    });
    let Some(cache) = cache else {
        return std::process::id();
    };
    if cache.load(Relaxed) == 0 {
        cache.store(std::process::id(), Relaxed);
    }
    cache.load(Relaxed)
}
