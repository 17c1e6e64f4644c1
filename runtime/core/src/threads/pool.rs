//! The threads' records, and the reuse of their stacks.

use super::stacks::{Growth, Stacks};
use crate::memory::image::thread_block;
use crate::memory::ownership::THREAD_BLOCKS;
use crate::system::lock::{Locked, lock};
use crate::system::ranges::Span;
use crate::system::sealed::sealed;
use crate::system::sys;
use core::cell::Cell;

const MAX_THREADS: usize = 1 << 15;
const MAX_CACHED: usize = 16;
/// Further threads get frugal stacks.
const MANY_THREADS: usize = 1024;

/// Turns any number into the offset of some record.
pub const OFFSET_MASK: u32 = ((MAX_THREADS - 1) * size_of::<Thread>()) as u32;
const _: () = assert!(size_of::<Thread>().is_power_of_two());

#[repr(C, align(128))]
pub struct Thread {
    pub safe_stack: Cell<Span>,
    pub native_stack: Cell<Span>,
    /// While foreign code runs, where the frames of the safe stack end.
    pub safe_pointer: Cell<usize>,
    /// While Rust runs, where the frames of the native stack end. A multiple of 64.
    pub native_pointer: Cell<usize>,
    /// The innermost call from the native stack into Rust.
    pub callback: Cell<*const CallbackFrame>,
    pub(super) stacks: Cell<Stacks>,
    /// The start routine, its argument and the native stack's size, on their way to a new thread.
    pub start: Cell<[usize; 3]>,
    /// Not 0 while the thread's thread-locals are protected.
    pub(super) thread_pointer: Cell<usize>,
    pub(super) id: Cell<usize>,
    next: Cell<Option<&'static Thread>>,
}

impl Thread {
    pub fn signal_stack(&self) -> Span {
        self.stacks.get().signal()
    }

    pub fn offset(&self) -> u32 {
        (self as *const Self as usize - POOL.records.as_ptr() as usize) as u32
    }
}

/// What the reverse gate saves on the safe stack, and puts back when the callback is over.
#[repr(C)]
pub struct CallbackFrame {
    pub outer: *const CallbackFrame,
    pub safe_pointer: usize,
    pub native_pointer: usize,
}

struct List {
    first: Cell<Option<&'static Thread>>,
    length: Cell<usize>,
}

impl List {
    fn push(&self, thread: &'static Thread) {
        thread.next.set(self.first.replace(Some(thread)));
        self.length.update(|length| length + 1);
    }

    fn remove_first(&self, test: impl Fn(&Thread) -> bool) -> Option<&'static Thread> {
        let mut link = &self.first;
        while !test(link.get()?) {
            link = &link.get()?.next;
        }
        let thread = link.get()?;
        link.set(thread.next.get());
        self.length.update(|length| length - 1);
        Some(thread)
    }
}

#[repr(C)]
pub struct Pool {
    /// The first stays empty, for the threads that have none.
    records: [Thread; MAX_THREADS],
    ever_used: Cell<usize>,
    /// Records without stacks.
    empty: List,
    /// Records with stacks that no thread uses.
    cached: List,
    /// Records of threads that may be gone by now.
    watched: List,
    /// How many of those the kernel may be asked about.
    questions_allowed: Cell<usize>,
}

// SAFETY: the lists change only under the lock, and a record in use only on its own thread.
unsafe impl Sync for Pool {}

// SAFETY: all zeros is a pool of empty records and empty lists.
static POOL: Pool = unsafe { core::mem::zeroed() };

sealed! {
    /// For the gates, which have no register to spare for the address.
    pub static RECORDS: &Pool = &POOL;
    /// Undoes whatever was done to a signal stack for the thread that had it.
    pub static RESET_SIGNAL_STACK: Option<fn(Span)> = None;
}

pub fn at(offset: u32) -> &'static Thread {
    &POOL.records[(offset & OFFSET_MASK) as usize / size_of::<Thread>()]
}

/// A record with stacks for a thread whose own stack has `size` bytes.
pub fn acquire(size: usize, growth: Growth, locked: &Locked) -> Option<&'static Thread> {
    let reuse = || POOL.cached.remove_first(|it| it.stacks.get().fit(size));
    let reused = reuse().or_else(|| {
        collect(locked);
        reuse()
    });
    if let Some(thread) = reused {
        return Some(thread);
    }
    let thread = POOL.empty.remove_first(|_| true).or_else(|| {
        let thread = POOL.records.get(POOL.ever_used.get() + 1)?;
        POOL.ever_used.update(|count| count + 1);
        Some(thread)
    })?;
    let is_crowded = POOL.ever_used.get() - POOL.empty.length.get() > MANY_THREADS;
    let growth = if is_crowded { Growth::Frugal } else { growth };
    let Some(stacks) = Stacks::map(size, growth, locked) else {
        POOL.empty.push(thread);
        return None;
    };
    thread.stacks.set(stacks);
    Some(thread)
}

/// # Safety
/// No thread may be using the record's stacks.
pub unsafe fn release(thread: &'static Thread, locked: &Locked) {
    if POOL.cached.length.get() == MAX_CACHED
        && let Some(oldest) = POOL.cached.remove_first(|it| it.next.get().is_none())
    {
        // SAFETY: cached stacks are unused.
        unsafe { oldest.stacks.replace(Stacks::NONE).unmap(locked) };
        POOL.empty.push(oldest);
    }
    if let Some(reset) = *RESET_SIGNAL_STACK {
        reset(thread.signal_stack());
    }
    POOL.cached.push(thread);
}

/// For the calling thread, which has left its start routine.
pub fn release_when_gone(thread: &'static Thread, locked: &Locked) {
    if POOL.watched.length.get() >= MAX_CACHED {
        collect(locked);
    }
    // SAFETY: libc runs a key's destructor on the native stack, with no other frame of ours.
    unsafe {
        // When many threads end at once, none may come later to collect them.
        match POOL.watched.length.get() >= MAX_CACHED {
            true => thread.stacks.get().trim(0),
            false => thread.stacks.get().trim_if_deep(),
        }
    }
    POOL.watched.push(thread);
}

/// Thousands of threads may be ending at once, and each would ask about all the others.
fn collect(locked: &Locked) {
    POOL.questions_allowed.update(|it| it + MAX_CACHED);
    if POOL.questions_allowed.get() < POOL.watched.length.get() {
        return;
    }
    POOL.questions_allowed.set(0);
    let mut next = POOL.watched.first.take();
    POOL.watched.length.set(0);
    let process = sys::process_id();
    while let Some(thread) = next {
        next = thread.next.get();
        if sys::is_thread_of(process, thread.id.get()) {
            POOL.watched.push(thread);
        } else {
            // SAFETY: the thread no longer exists.
            unsafe { release(thread, locked) };
        }
    }
}

/// In the child of a `fork`. The other threads' stacks are never reused, since the child may still
/// refer to objects on them, but libc does reuse their native stacks.
pub(super) extern "C" fn forget_other_threads() {
    let locked = &lock();
    POOL.watched.first.set(None);
    POOL.watched.length.set(0);
    for thread in &POOL.records[1..=POOL.ever_used.get()] {
        match thread.thread_pointer.get() {
            0 => {}
            own if own == sys::thread_pointer() => thread.id.set(sys::thread_id()),
            _ => THREAD_BLOCKS.remove(thread_block(thread.thread_pointer.take()), locked),
        }
    }
}
