//! Which parts of the host's stacks hold the library's frames.
//!
//! A library runs on its caller's stack, so the host's `longjmp`, coroutines and tests of the stack's
//! depth work as they always do. Each call into the library starts a *visit*, and the gates note
//! where its frames end and, while it calls out, where they start. A jump can leave a visit behind,
//! so a visit counts only while the stack pointer is below its end.

use crate::memory::ownership::Table;
use crate::system::lock::Locked;
use crate::system::ranges::Span;
use crate::system::sys::{self, bounds};
use core::ffi::{c_int, c_void};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};
use stockade_abi::section;

/// Visits that nest deeper count as a part of the last.
pub const DEEPEST: usize = 15;
pub const BUCKET_BITS: u32 = 10;
/// Spreads thread pointers over the buckets.
pub const HASH_FACTOR: u32 = 0x61c8_8647;
const MAX_THREADS: usize = 1 << 15;

#[repr(C)]
pub struct Visit {
    /// 0 while it runs.
    pub start: AtomicUsize,
    pub end: AtomicUsize,
}

/// The record of a thread that has entered the library.
#[repr(C)]
pub struct Visitor {
    /// 0 while the record is free.
    pub thread_pointer: AtomicUsize,
    /// A record never leaves its bucket, so a search needs no lock.
    pub next: AtomicPtr<Visitor>,
    /// The byte offset of the innermost visit. The first entry stands for none.
    pub innermost: AtomicUsize,
    pub visits: [Visit; DEEPEST + 1],
    stack: [AtomicUsize; 2],
    /// What `threads` needs to undo its work.
    pub thread_locals: AtomicUsize,
    pub mirrors: [AtomicUsize; 3],
    pub mirror_size: AtomicUsize,
}

pub static BUCKETS: [AtomicPtr<Visitor>; 1 << BUCKET_BITS] =
    [const { AtomicPtr::new(core::ptr::null_mut()) }; _];
// SAFETY: all zeros is a free record.
static RECORDS: [Visitor; MAX_THREADS] = unsafe { core::mem::zeroed() };
static EVER_USED: AtomicUsize = AtomicUsize::new(0);
static STACKS: Table = Table::new();

fn bucket() -> &'static AtomicPtr<Visitor> {
    let hash = (sys::thread_pointer() as u32).wrapping_mul(HASH_FACTOR);
    &BUCKETS[(hash >> (u32::BITS - BUCKET_BITS)) as usize]
}

fn find_in_bucket(thread_pointer: usize) -> Option<&'static Visitor> {
    // SAFETY: each link is null or leads to one of the records.
    let follow = |link: &AtomicPtr<Visitor>| unsafe { link.load(Acquire).as_ref() };
    core::iter::successors(follow(bucket()), |it| follow(&it.next))
        .find(|it| it.thread_pointer.load(Relaxed) == thread_pointer)
}

pub fn current() -> Option<&'static Visitor> {
    find_in_bucket(sys::thread_pointer())
}

pub fn all() -> impl Iterator<Item = &'static Visitor> {
    let used = RECORDS.iter().take(EVER_USED.load(Acquire));
    used.filter(|it| it.thread_pointer.load(Relaxed) != 0)
}

/// Gives the calling thread a record, unless too many have one.
pub fn enrol(stack: Span, locked: &Locked) -> Option<&'static Visitor> {
    let record = find_in_bucket(0).or_else(|| {
        let new = RECORDS.get(EVER_USED.load(Relaxed))?;
        EVER_USED.fetch_add(1, Release);
        new.next.store(bucket().load(Relaxed), Relaxed);
        bucket().store(core::ptr::from_ref(new).cast_mut(), Release);
        Some(new)
    })?;
    record.innermost.store(0, Relaxed);
    record.stack[0].store(stack.start, Relaxed);
    record.stack[1].store(stack.end, Relaxed);
    record.thread_pointer.store(sys::thread_pointer(), Release);
    STACKS.insert(stack, locked);
    Some(record)
}

impl Visitor {
    pub fn stack(&self) -> Span {
        Span::new(self.stack[0].load(Relaxed), self.stack[1].load(Relaxed))
    }

    pub fn dismiss(&self, locked: &Locked) {
        STACKS.remove(self.stack(), locked);
        self.thread_pointer.store(0, Release);
    }

    /// The frames of each visit on the thread's own stack, from the innermost.
    fn frames(&self) -> impl Iterator<Item = Span> {
        let (stack, here) = (self.stack(), sys::stack_pointer());
        let mut running = stack.contains(here).then_some(here);
        let floor = running.unwrap_or(stack.start);
        let count = self.innermost.load(Relaxed) / size_of::<Visit>();
        let visits = self.visits[1..].iter().take(count).rev();
        visits.filter_map(move |visit| {
            let end = visit.end.load(Relaxed);
            Span::new(floor, stack.end).contains(end).then_some(())?;
            let start = running.take().unwrap_or(visit.start.load(Relaxed));
            Some(Span::new(start.max(floor), end))
        })
    }
}

pub fn is_visiting() -> bool {
    current().is_some_and(|it| it.frames().next().is_some())
}

pub fn is_on_any_stack(span: Span) -> bool {
    STACKS.find(span).is_some()
}

/// Whether `span` seems to overlap a frame of the library.
pub fn overlap(span: Span) -> bool {
    let holds = |visitor: &&Visitor| visitor.stack().overlaps(span);
    let owner = current().filter(holds);
    let owner = owner.or_else(|| is_on_any_stack(span).then(|| all().find(holds))?);
    owner.is_some_and(|it| it.frames().any(|frames| frames.overlaps(span)))
}

/// Whether the unwinder finds all of `span` in one frame of the host's on this thread. The gates do
/// not see a signal arrive, nor libc call back.
pub fn is_in_hosts_frame(span: Span) -> bool {
    #[repr(C)]
    struct Search {
        span: Span,
        /// Where the frame of the previous step starts, and whether it is the host's.
        start: usize,
        is_hosts: bool,
        is_found: bool,
    }
    unsafe extern "C" {
        fn _Unwind_Backtrace(
            step: unsafe extern "C" fn(*mut c_void, &mut Search) -> c_int,
            search: &mut Search,
        ) -> c_int;
        fn _Unwind_GetCFA(context: *mut c_void) -> usize;
        fn _Unwind_GetIP(context: *mut c_void) -> usize;
    }
    unsafe extern "C" fn step(context: *mut c_void, search: &mut Search) -> c_int {
        const END_OF_STACK: c_int = 5;
        // SAFETY: the unwinder passes a live context.
        let (bottom, code) = unsafe { (_Unwind_GetCFA(context), _Unwind_GetIP(context)) };
        if Span::new(search.start, bottom).covers(search.span) {
            search.is_found = true;
            return END_OF_STACK;
        }
        let ours = [
            bounds!(section!(confined_text)),
            bounds!(section!(runtime_text)),
        ];
        search.start = bottom;
        search.is_hosts = !ours.iter().any(|text| text.contains(code));
        0
    }
    if !current().is_some_and(|it| it.stack().covers(span)) {
        return false;
    }
    let mut search = Search {
        span,
        start: usize::MAX,
        is_hosts: false,
        is_found: false,
    };
    // SAFETY: `step` takes the argument that it is given here.
    unsafe { _Unwind_Backtrace(step, &mut search) };
    search.is_found && search.is_hosts
}
