//! Named domains, in which sandboxed functions run.
//!
//! The program is the *host*. An *instance* of a domain is a *guest* with a stack, a heap and
//! thread-locals, which runs on a protection key or in a helper process. On both back ends the two
//! take turns at one [`mailbox`], and the host believes nothing that it finds there.

mod arguments;
mod call;
mod deadlock;
mod decoding;
pub mod expansion;
mod fault;
mod function;
mod guest;
mod instance;
mod keyed;
mod mailbox;
mod pool;
mod process;
mod queue;
mod results;
mod vectors;
mod wire;

pub use arguments::Crosses;
pub use fault::{Fault, FaultKind};
pub(crate) use keyed::own_heap;

use pool::Pool;
use std::ffi::c_long;
use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Where the functions run that name no domain. It is persistent.
pub static DEFAULT_DOMAIN: Domain = Domain::persistent("default");

/// What keeps a domain apart from its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// A protection key if there are keys, and a helper process if not. A domain that turns out to
    /// need [state of the process](FaultKind::SharedState) moves to a helper.
    Automatic,
    /// A protection key, which takes Stockade's toolchain and a CPU that has them.
    Keys,
    /// A helper process.
    Process,
}

static BACKEND: AtomicU8 = AtomicU8::new(Backend::Automatic as u8);

/// Chooses the back end of the domains that do not choose their own. Instances that are already
/// running keep theirs.
pub fn set_backend(backend: Backend) {
    BACKEND.store(backend as u8, Relaxed);
}

/// A place for [`sandbox!`](crate::sandbox) to run functions, apart from the caller and from every
/// other domain.
///
/// ```
/// use stockade::{Domain, Fault};
///
/// static PARSER: Domain = Domain::transient("parser").allow(&[]);
///
/// stockade::sandbox! {
///     #[domain(PARSER)]
///     fn words(text: &str) -> Result<usize, Fault> {
///         Ok(text.split(' ').count())
///     }
/// }
///
/// assert_eq!(words("two words"), Ok(2));
/// ```
pub struct Domain {
    name: &'static str,
    is_transient: bool,
    most_instances: usize,
    buffer_size: usize,
    backend: Backend,
    allowed: Option<&'static [c_long]>,
    pool: Pool,
}

impl Domain {
    /// A domain that keeps its state from call to call, until a fault. Calls take turns.
    pub const fn persistent(name: &'static str) -> Self {
        Self {
            name,
            is_transient: false,
            most_instances: 1,
            buffer_size: 256 << 20,
            backend: Backend::Automatic,
            allowed: None,
            pool: Pool::new(),
        }
    }

    /// A domain in which each call starts afresh. Calls run side by side.
    pub const fn transient(name: &'static str) -> Self {
        let mut domain = Self::persistent(name);
        domain.is_transient = true;
        domain.instances(usize::MAX)
    }

    /// Lets this many calls run at once, each in an instance with its own state.
    pub const fn instances(mut self, most: usize) -> Self {
        assert!(most > 0, "a domain needs at least one instance");
        self.most_instances = most;
        self
    }

    /// Makes every system call a fault but these, such as `libc::SYS_read`, and the few that any
    /// program needs to allocate memory and to abort.
    pub const fn allow(mut self, system_calls: &'static [c_long]) -> Self {
        self.allowed = Some(system_calls);
        self
    }

    /// Sets the room for one call's arguments and results, which is 256 MiB of address space.
    pub const fn buffer_size(mut self, bytes: usize) -> Self {
        self.buffer_size = bytes;
        self
    }

    /// Overrides [`set_backend`] for this domain.
    pub const fn backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The back end on which the latest instance was started, if any was.
    pub fn last_backend(&self) -> Option<Backend> {
        self.pool.last_backend()
    }

    /// Throws the domain's state away and gives up its key. Calls in progress finish first.
    pub fn discard(&self) {
        self.pool.discard();
    }

    fn wanted_backend(&self) -> Backend {
        let all = [Backend::Automatic, Backend::Keys, Backend::Process];
        match self.backend {
            Backend::Automatic => all[usize::from(BACKEND.load(Relaxed))],
            own => own,
        }
    }

    /// The system calls that are not faults, if the domain has a list.
    fn system_calls(&self) -> Option<impl Iterator<Item = c_long>> {
        use libc::*;
        const MEMORY: [c_long; 7] = [
            SYS_brk,
            SYS_madvise,
            SYS_mmap,
            SYS_mprotect,
            SYS_mremap,
            SYS_munmap,
            SYS_pkey_mprotect,
        ];
        // Allocators and locks read the clock, seed themselves and wait.
        // The runtime asks what kind of file has been opened.
        const LIBRARY: [c_long; 6] = [
            SYS_clock_gettime,
            SYS_fstatfs,
            SYS_futex,
            SYS_getcpu,
            SYS_getrandom,
            SYS_sched_yield,
        ];
        const ENDING: [c_long; 6] = [
            SYS_exit,
            SYS_exit_group,
            SYS_getpid,
            SYS_gettid,
            SYS_rt_sigprocmask,
            SYS_rt_sigreturn,
        ];
        Some(
            [&MEMORY, &LIBRARY[..], &ENDING, self.allowed?]
                .into_iter()
                .flatten()
                .copied(),
        )
    }
}

impl fmt::Debug for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Domain").field(&self.name).finish()
    }
}
