//! One instance of a domain: its record in safe memory, and its block of the unsafe region.
//!
//! ```text
//! | guard | stack | guard | its mirror | guard | thread-locals | guard | buffer | guard |
//! ```

use super::{locals, report, switch};
use crate::memory::protection;
use crate::memory::space::{Space, in_region};
use crate::system::layout::{KIB, MIB, PAGE};
use crate::system::lock::lock;
use crate::system::ranges::{RangeSet, Span};
use crate::system::report::Violation;
use crate::system::sealed::sealed;
use crate::system::{keys, sys};
use crate::threads;
use core::cell::Cell;
use core::fmt;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicUsize};
use stockade_abi::domain::SystemCallSet;
use stockade_abi::fault::FaultKind;

pub type Entry = unsafe extern "C" fn(buffer: usize, size: usize);

const MAX_INSTANCES: usize = 512;
const STACK_SIZE: usize = 8 * MIB;
const GUARD: usize = 256 * KIB;
const EVERYWHERE: Span = Span::new(0, usize::MAX);

/// Turns any number into the offset of some record.
pub const OFFSET_MASK: usize = (MAX_INSTANCES - 1) * size_of::<Instance>();
const _: () = assert!(size_of::<Instance>().is_power_of_two());

#[repr(C, align(4096))]
pub struct Instance {
    /// The guest's, or 0 in a record that is not ready. It tells which instance a thread is in,
    /// since no write to memory changes the register that holds it.
    pub thread_pointer: AtomicUsize,
    pub stack_pointer: Cell<usize>,
    pub rights: Cell<u32>,
    pub host_rights: Cell<u32>,
    pub host_thread_pointer: Cell<usize>,
    pub host_stack_pointer: Cell<usize>,
    /// The host thread's switch for trapping system calls.
    pub selector: Cell<*mut u8>,

    is_taken: AtomicBool,
    is_running: AtomicBool,
    pub has_ended: Cell<bool>,
    pub had_effects: Cell<bool>,
    /// One instruction of the loader is being run with the right to write key 0.
    pub is_stepping: Cell<bool>,
    pub key: Cell<usize>,
    entry: Cell<Option<Entry>>,
    pub allowed: Cell<SystemCallSet>,

    block: Cell<Span>,
    stack: Cell<Span>,
    mirror: Cell<Span>,
    pub locals: Cell<Span>,
    pub buffer: Cell<Span>,
    /// What the guest has mapped, and the part of that which the host can use without a fault.
    pub memory: RangeSet<96>,
    pub plain_memory: RangeSet<96>,
    pub bytes_mapped: Cell<usize>,
    /// The numbers of the descriptors that it has opened.
    pub files: RangeSet<32>,
}

#[repr(transparent)]
pub struct Table([Instance; MAX_INSTANCES]);

// SAFETY: but for its atomics, a record is used by one thread at a time.
unsafe impl Sync for Table {}

// SAFETY: all zeros is a table of free records.
static TABLE: Table = unsafe { core::mem::zeroed() };
static EVER_USED: AtomicUsize = AtomicUsize::new(0);

sealed! {
    pub static RECORDS: &Table = &TABLE;
}

/// In a guest's thread-locals, the offset of its record. It is believed only as far as the record's
/// thread pointer bears it out.
#[thread_local]
pub static OWN_OFFSET: Cell<usize> = Cell::new(0);

impl Instance {
    pub fn handle(&self) -> usize {
        self.offset() / size_of::<Self>() + 1
    }

    fn offset(&self) -> usize {
        self as *const Self as usize - &raw const TABLE as usize
    }

    pub fn idle(handle: usize) -> Option<&'static Self> {
        let instance = TABLE.0.get(handle.checked_sub(1)?)?;
        let is_ready = instance.thread_pointer.load(Acquire) != 0;
        (is_ready && !instance.is_running.load(Relaxed)).then_some(instance)
    }

    /// The one that this thread is in. Uses no thread-local.
    pub fn running() -> Option<&'static Self> {
        let used = &TABLE.0[..EVER_USED.load(Acquire)];
        // SAFETY: an instance is only ever made where the instruction is allowed.
        let own = (!used.is_empty()).then(|| unsafe { switch::read_thread_pointer() })?;
        used.iter()
            .find(|it| in_region(own) && it.thread_pointer.load(Relaxed) == own)
    }

    pub fn create(
        key: usize,
        signal_key: Option<usize>,
        entry: Entry,
        buffer_size: usize,
        allowed: Option<&SystemCallSet>,
    ) -> Option<&'static Self> {
        let index = TABLE
            .0
            .iter()
            .position(|it| !it.is_taken.swap(true, Acquire))?;
        EVER_USED.fetch_max(index + 1, Release);
        let instance = &TABLE.0[index];
        instance.key.set(key);
        instance.rights.set(keys::domain_rights(key, signal_key));
        instance.entry.set(Some(entry));
        instance.allowed.set(allowed.copied().unwrap_or([!0; _]));
        instance.has_ended.set(false);
        instance.is_stepping.set(false);
        instance.bytes_mapped.set(0);

        let shape = locals::Shape::measure();
        if instance.map(shape.size(), buffer_size).is_none() {
            instance.destroy();
            return None;
        }
        keys::grant(key);
        // SAFETY: the memory is new, and open to this thread.
        unsafe {
            let stack_pointer = switch::first_frame(instance.stack.get().end, begin);
            instance.stack_pointer.set(stack_pointer);
            instance
                .thread_pointer
                .store(shape.fill(instance.locals.get()), Release);
        }
        Some(instance)
    }

    fn map(&self, locals_size: usize, buffer_size: usize) -> Option<()> {
        let parts = [
            (&self.stack, STACK_SIZE),
            (&self.mirror, STACK_SIZE),
            (&self.locals, locals_size),
            (
                &self.buffer,
                buffer_size.max(PAGE).checked_next_multiple_of(PAGE)?,
            ),
        ];
        let with_guard =
            |total: usize, (_, size): &(_, usize)| total.checked_add(*size)?.checked_add(GUARD);
        let block =
            Space::UNSAFE.allocate(parts.iter().try_fold(GUARD, with_guard)?, PAGE, &lock())?;
        self.block.set(block);
        let mut next = block.start + GUARD;
        for (part, size) in parts {
            part.set(Span::sized(next, size));
            // SAFETY: the block was just allocated, and nobody has seen it.
            unsafe { protection::protect_with(part.get(), sys::READ_WRITE, self.key.get()) }
                .ok()?;
            next += size + GUARD;
        }
        Some(())
    }

    pub fn destroy(&self) {
        self.thread_pointer.store(0, Release);
        while let Some(numbers) = self.files.find(EVERYWHERE) {
            for file in numbers.start..numbers.end {
                // SAFETY: the guest opened it, and will not run again.
                let _ = unsafe { sys::call(libc::SYS_close, [file]) };
            }
            let _ = self.files.remove(numbers);
        }
        let locked = lock();
        let mut next = Some(self.block.replace(Span::EMPTY)).filter(|block| !block.is_empty());
        while let Some(span) = next {
            // SAFETY: the memory is the guest's, which will not run again.
            unsafe { Space::UNSAFE.release(span, &locked) };
            let _ = self.memory.remove(span);
            next = self.memory.find(EVERYWHERE);
        }
        let _ = self.plain_memory.remove(EVERYWHERE);
        self.is_taken.store(false, Release);
    }

    /// Returns when the guest yields or has ended.
    pub fn resume(&self, selector: *mut u8) {
        if self.has_ended.get() || self.is_running.swap(true, Acquire) {
            misuse();
        }
        self.selector.set(selector);
        // SAFETY: the record is ready and ours, and the thread is prepared for faults.
        unsafe { switch::enter(self) };
        self.is_running.store(false, Release);
    }

    pub fn end(&self, kind: FaultKind, address: usize, detail: fmt::Arguments) {
        self.has_ended.set(true);
        keys::grant(self.key.get());
        // SAFETY: the buffer is at least a page, which the guest cannot unmap.
        unsafe { report::write(self.buffer.get().start, kind, address, detail) };
    }

    pub fn is_stack_overflow(&self, address: usize) -> bool {
        let start = self.stack.get().start;
        Span::new(start - GUARD, start).contains(address)
    }
}

pub fn misuse() -> ! {
    Violation::Other("a call for a domain that is not there").abort()
}

/// The first function on a guest's stack.
extern "C" fn begin() -> ! {
    let instance = Instance::running().unwrap_or_else(|| misuse());
    let buffer = instance.buffer.get();
    OWN_OFFSET.set(instance.offset());
    report::REPORT.set(buffer.start);
    threads::mirror::assign(instance.stack.get().end, instance.mirror.get(), [None; 2]);
    locals::start();
    if let Some(entry) = instance.entry.get() {
        // SAFETY: whatever it does, it can write only the guest's memory.
        unsafe { entry(buffer.start, buffer.len()) };
    }
    misuse()
}
