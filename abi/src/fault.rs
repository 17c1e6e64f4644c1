//! Why a guest ended, and the record in which it or the runtime tells the host.

use core::fmt::{self, Write};
use core::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize, Ordering::Relaxed};

/// What went wrong in a sandboxed call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// The `stockade` crate compiles this file too, and the feature is its.
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum FaultKind {
    /// An access to memory that is not the domain's, or not there.
    StrayAccess = 1,
    StackOverflow,
    /// A call of `abort`, or a smashed stack canary.
    Abort,
    /// Any other fatal signal, such as an illegal instruction.
    Crash,
    /// A system call that is not on the domain's list.
    SystemCall,
    /// A call of `exit`.
    Exit,
    /// On a protection key, an attempt to change what belongs to the whole process: a static,
    /// libc's state, or the set of threads.
    SharedState,
    Panic,
    /// The arguments or results do not fit the domain's buffer.
    TooLarge,
    /// A value could not be serialised, or what came back is not a value of its type.
    InvalidValue,
    /// Every protection key is in use. `Domain::discard` frees one.
    OutOfKeys,
    /// A nested call would wait for a domain that is waiting for it.
    Deadlock,
    /// The domain could not be started.
    Unavailable,
    /// No fault: the function returned an error such as a `Box<dyn Error>`, of which only the
    /// message can cross. Its domain lives on, and its `&mut` arguments are updated.
    Returned,
}

impl FaultKind {
    /// The kinds that a guest may claim for its own end.
    fn reported(number: u32) -> Option<Self> {
        use FaultKind::*;
        let by_runtime = [
            StrayAccess,
            StackOverflow,
            Abort,
            Crash,
            SystemCall,
            Exit,
            SharedState,
        ];
        let mut all = by_runtime
            .into_iter()
            .chain([Panic, TooLarge, InvalidValue, Unavailable]);
        all.find(|&kind| kind as u32 == number)
    }
}

/// It lies at the start of the memory that host and guest share. Any bits are valid.
#[repr(C)]
pub struct Report {
    /// 0 until the guest has ended.
    kind: AtomicU32,
    length: AtomicU32,
    address: AtomicUsize,
    text: [AtomicU8; 496],
}

impl Report {
    /// Keeps the first cause. It neither allocates nor locks, so a signal handler may call it.
    pub fn record(&self, kind: FaultKind, address: usize, detail: fmt::Arguments) {
        if self.kind.load(Relaxed) == 0 {
            self.kind.store(kind as u32, Relaxed);
            self.address.store(address, Relaxed);
            self.length.store(0, Relaxed);
            let _ = { self }.write_fmt(detail);
        }
    }

    pub fn kind(&self) -> FaultKind {
        FaultKind::reported(self.kind.load(Relaxed)).unwrap_or(FaultKind::Crash)
    }

    pub fn address(&self) -> usize {
        self.address.load(Relaxed)
    }

    pub fn text(&self) -> impl Iterator<Item = u8> {
        let text = self.text.iter().take(self.length.load(Relaxed) as usize);
        text.map(|byte| byte.load(Relaxed))
    }
}

impl Write for &Report {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let free = self.text.iter().skip(self.length.load(Relaxed) as usize);
        let written = free
            .zip(text.bytes())
            .map(|(slot, byte)| slot.store(byte, Relaxed));
        self.length.fetch_add(written.count() as u32, Relaxed);
        Ok(())
    }
}
