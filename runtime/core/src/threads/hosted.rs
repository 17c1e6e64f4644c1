//! The host's threads. Each gets its mirrors when it first enters the library, and loses them when
//! it ends.

use super::mirror::{self, FURTHER_SPACES, SLACK};
use crate::memory::hosted::visits::{self, Visitor};
use crate::memory::hosted::{self, thread_locals_anchor};
use crate::memory::preparation::prepare;
use crate::memory::space::Space;
use crate::system::layout::{GIB, MIB, PAGE};
use crate::system::lock::{Locked, lock};
use crate::system::print::fatal;
use crate::system::ranges::Span;
use crate::system::{sys, thread_keys};
use core::ffi::{c_int, c_void};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicUsize};
use libc::pthread_key_t;
use stockade_abi::symbol;

const SPACES: [Space; 3] = [Space::LOCALS, FURTHER_SPACES[0], FURTHER_SPACES[1]];
/// Deeper frames are mirrored in pieces, like those of a coroutine.
const LARGEST_MIRROR: usize = 2 * MIB;
/// With an unlimited stack, libc counts all the addresses below it.
const LARGEST_STACK: usize = 64 * GIB;

/// Its destructor tells us that a thread is ending.
static EXIT_KEY: AtomicU32 = AtomicU32::new(0);

pub fn start() {
    let mut key = 0;
    // SAFETY: the destructor takes any value.
    if unsafe { thread_keys::create(&mut key, Some(finish)) } != 0 {
        fatal!("cannot create a thread-specific key");
    }
    EXIT_KEY.store(key, Relaxed);
    // SAFETY: the handler takes no arguments, and libc forgets it when the library is unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(forget_other_threads)) };
}

pub fn native_stack() -> Span {
    visits::current().map_or(Span::EMPTY, Visitor::stack)
}

fn ask_for_stack() -> Span {
    let (mut start, mut size) = (core::ptr::null_mut(), 0);
    // SAFETY: libc fills the attributes in before they are read.
    unsafe {
        let mut attributes = core::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) != 0 {
            // For the main thread libc needs /proc.
            let here = sys::stack_pointer().next_multiple_of(PAGE);
            return Span::new(
                here - sys::limit(libc::RLIMIT_STACK).unwrap_or(GIB).min(GIB),
                here,
            );
        }
        libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
        libc::pthread_attr_destroy(&mut attributes);
    }
    let end = start as usize + size;
    Span::new(end - size.min(LARGEST_STACK), end)
}

/// The gates call this for a thread that has no record.
pub extern "C" fn adopt() -> &'static Visitor {
    prepare();
    // SAFETY: libc returns the calling thread's errno, which the host may be about to read.
    let errno = unsafe { *libc::__errno_location() };
    // Both may call the host's `malloc`.
    let (stack, anchor) = (ask_for_stack(), thread_locals_anchor());
    let locked = lock();
    let Some(visitor) = visits::enrol(stack, &locked) else {
        fatal!("too many threads are using the library");
    };
    visitor.thread_locals.store(anchor, Relaxed);
    hosted::protect_thread_locals(anchor, &locked);
    map_mirrors(visitor, &locked);
    drop(locked);
    // SAFETY: the key exists, and any value but null has its destructor called.
    unsafe { libc::pthread_setspecific(EXIT_KEY.load(Relaxed), core::ptr::dangling()) };
    sys::set_errno(errno);
    visitor
}

fn map_mirrors(visitor: &Visitor, locked: &Locked) {
    let stack = visitor.stack();
    let size = stack.len().min(LARGEST_MIRROR) / PAGE * PAGE;
    let [has_data, has_held] = mirror::further_wanted();
    let map = |space: Space| {
        let block = space.allocate(size + SLACK, PAGE, locked);
        // SAFETY: the block was just allocated, and nobody has seen it.
        match block.filter(|&block| unsafe { space.commit(block, sys::READ_WRITE) }.is_ok()) {
            Some(block) => block.start,
            None => fatal!("no room for unsafe locals: raise `region-size` in stockade.toml"),
        }
    };
    let first = map(SPACES[0]);
    let further = [
        has_data.then(|| map(SPACES[1])),
        has_held.then(|| map(SPACES[2])),
    ];
    for (slot, start) in visitor
        .mirrors
        .iter()
        .zip([Some(first), further[0], further[1]])
    {
        slot.store(start.unwrap_or(0), Relaxed);
    }
    visitor.mirror_size.store(size + SLACK, Relaxed);
    // A mirror must keep the alignment of the stack.
    mirror::assign(stack.end / 16 * 16, Span::sized(first, size), further);
}

fn dismiss(visitor: &Visitor, locked: &Locked) {
    hosted::forget_thread_locals(visitor.thread_locals.load(Relaxed), locked);
    visitor.dismiss(locked);
}

/// A later destructor that enters the library has the thread adopted again.
unsafe extern "C" fn finish(_: *mut c_void) {
    let Some(visitor) = visits::current() else {
        return;
    };
    mirror::assign(0, Span::EMPTY, [None; 2]);
    let (size, locked) = (visitor.mirror_size.load(Relaxed), lock());
    for (space, start) in SPACES.into_iter().zip(&visitor.mirrors) {
        if let start @ 1.. = start.load(Relaxed) {
            // SAFETY: the thread has no frames of the library left.
            unsafe { space.release(Span::sized(start, size), &locked) };
        }
    }
    dismiss(visitor, &locked);
}

/// In the child of a `fork`, libc reuses the other threads' stacks and thread-locals. Their mirrors
/// stay, since the child may still refer to objects in them.
extern "C" fn forget_other_threads() {
    thread_locals_anchor();
    let locked = lock();
    let is_other = |it: &&Visitor| it.thread_pointer.load(Relaxed) != sys::thread_pointer();
    visits::all()
        .filter(is_other)
        .for_each(|it| dismiss(it, &locked));
}
