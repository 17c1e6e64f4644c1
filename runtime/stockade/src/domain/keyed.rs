//! The key back end. The runtime owns the memory, the gate and the fault handlers.

use super::guest::{self, Link};
use super::mailbox::{Mailbox, Message};
use super::{Domain, Fault, FaultKind};
use crate::abi::domain::{FAULTED, HAD_EFFECTS, NO_KEYS, OUT_OF_KEYS, SystemCallSet};
use crate::heap::{self, Heap, Mode, Pages};
use crate::runtime::{self, Entry};
use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::{ptr, slice};

/// The protection key that a domain's instances share.
pub struct Key(c_int);

impl Key {
    /// `None` if this program cannot use the key back end.
    pub fn allocate() -> Result<Option<Self>, Fault> {
        match runtime::domain_key() {
            NO_KEYS => Ok(None),
            OUT_OF_KEYS => Err(Fault::new(
                FaultKind::OutOfKeys,
                "discard another domain, or give this one `Backend::Process`",
            )),
            key => Ok(Some(Self(key))),
        }
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        // SAFETY: each instance holds the key, so none is left.
        unsafe { runtime::domain_release_key(self.0) };
    }
}

pub struct Keyed {
    handle: usize,
    size: usize,
    key: Arc<Key>,
    had_effects: bool,
}

impl Keyed {
    pub fn start(domain: &Domain, key: Arc<Key>) -> Result<Self, Fault> {
        heap::install_handler();
        let allowed = domain.system_calls().map(|numbers| {
            let mut set = SystemCallSet::default();
            for number in numbers {
                if let Some(word) = set.get_mut(number as usize / 64) {
                    *word |= 1 << (number as usize % 64);
                }
            }
            set
        });
        let mut instance = Self::create(key, enter, domain.buffer_size, allowed.as_ref())?;
        instance.resume()?;
        Ok(instance)
    }

    fn create(
        key: Arc<Key>,
        entry: Entry,
        buffer_size: usize,
        allowed: Option<&SystemCallSet>,
    ) -> Result<Self, Fault> {
        let size = Mailbox::size_for(buffer_size);
        // SAFETY: the key is a domain's, and outlives the instance.
        match unsafe { runtime::domain_create(key.0, entry, size, allowed) } {
            0 => Err(Fault::new(
                FaultKind::Unavailable,
                "there is no room for it: raise `region-size` in stockade.toml",
            )),
            handle => Ok(Self {
                handle,
                size,
                key,
                had_effects: false,
            }),
        }
    }

    pub fn mailbox(&self) -> Mailbox {
        // SAFETY: the runtime keeps the buffer mapped, and has just opened it to this thread.
        unsafe { Mailbox::new(runtime::domain_buffer(self.handle), self.size) }
    }

    /// Runs the guest until it yields or faults.
    fn resume(&mut self) -> Result<(), Fault> {
        // SAFETY: the instance is ours alone, and can write nothing but its own memory.
        let outcome = unsafe { runtime::domain_resume(self.handle) };
        self.had_effects |= outcome & HAD_EFFECTS != 0;
        match outcome & FAULTED {
            0 => Ok(()),
            _ => Err(Fault::reported(&self.mailbox().header().report)),
        }
    }

    pub fn exchange(&mut self, message: Message) -> Result<Message, Fault> {
        let mailbox = self.mailbox();
        self.had_effects &= !matches!(message, Message::Call { .. });
        mailbox.post(message);
        match self.resume() {
            Ok(()) => mailbox.collect(),
            Err(fault) if fault.kind() == FaultKind::SharedState && self.was_panicking() => {
                Err(Fault::new(FaultKind::Panic, ""))
            }
            Err(fault) => Err(fault),
        }
    }

    /// A panic first counts itself in a static of std's. Causing one shows which static that is.
    fn was_panicking(&self) -> bool {
        static PANIC_COUNT: OnceLock<Option<usize>> = OnceLock::new();
        extern "C" fn panics(_: *mut u8, _: usize) -> ! {
            panic!("this is stopped before it prints")
        }
        let panic_count = PANIC_COUNT.get_or_init(|| {
            let mut probe = Self::create(self.key.clone(), panics, 0, None).ok()?;
            probe
                .resume()
                .err()
                .map(|_| probe.mailbox().header().report.address())
        });
        *panic_count == Some(self.mailbox().header().report.address())
    }

    pub fn note_effect(&mut self) {
        self.had_effects = true;
    }

    /// Whether the instance had no state before this call, and the call changed nothing outside it.
    pub fn left_no_trace(&self) -> bool {
        !self.had_effects && self.mailbox().header().was_pristine.load(Relaxed) != 0
    }

    fn own_memory(&self, address: usize, length: usize) -> Option<*mut u8> {
        let is_own = runtime::domain_owns(self.handle, address, length);
        is_own.then(|| self.mailbox().start().with_addr(address))
    }

    pub fn read(&self, address: usize, length: usize, into: &mut Vec<u8>) -> Option<()> {
        let start = self.own_memory(address, length)?;
        // SAFETY: the range is accessible, and its guest is not running.
        into.extend_from_slice(unsafe { slice::from_raw_parts(start, length) });
        Some(())
    }

    pub fn write(&self, address: usize, bytes: &[u8]) -> Option<()> {
        let start = self.own_memory(address, bytes.len())?;
        // SAFETY: as for `read`.
        unsafe { slice::from_raw_parts_mut(start, bytes.len()) }.copy_from_slice(bytes);
        Some(())
    }
}

impl Drop for Keyed {
    fn drop(&mut self) {
        // SAFETY: the guest is not running, and no reply outlives its instance.
        unsafe { runtime::domain_destroy(self.handle) };
    }
}

thread_local! {
    static HEAP: Cell<*mut Heap> = const { Cell::new(ptr::null_mut()) };
}

/// The heap of the guest that is running, or null.
pub fn own_heap() -> *mut Heap {
    HEAP.get()
}

/// The runtime calls this with the domain's stack, thread-locals and rights.
extern "C" fn enter(buffer: *mut u8, size: usize) -> ! {
    let mut heap = Heap::new(Pages::Mapped);
    HEAP.set(&raw mut heap);
    heap::set_mode(Mode::Diverted);
    let link = Link {
        // SAFETY: this thread is in a domain.
        take_turns: |_| unsafe { runtime::domain_yield() },
        before_call: note_whether_pristine,
        after_call: || {},
    };
    // SAFETY: the buffer lasts as long as the instance.
    guest::run(unsafe { Mailbox::new(buffer, size) }, link)
}

fn note_whether_pristine(mailbox: Mailbox) {
    // SAFETY: `enter` never returns, and no allocation is in progress.
    let heap = unsafe { &*own_heap() };
    let is_pristine = heap.is_empty() && runtime::domain_is_pristine(heap.size());
    mailbox
        .header()
        .was_pristine
        .store(is_pristine.into(), Relaxed);
}
