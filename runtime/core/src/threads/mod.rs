//! Each thread has four stacks.
//!
//! | Stack | Where | Holds |
//! |---|---|---|
//! | native | where the kernel or libc put it | the frames of foreign code |
//! | safe | the safe space | the frames of Rust and of confined C |
//! | unsafe | the unsafe region | their locals that untrusted code may write |
//! | signal | the unsafe region | the frames of all signal handlers |
//!
//! The stack pointer alone says what kind of code is running, so the gates keep no flag that a
//! signal or a `longjmp` could leave stale.

pub mod extension;
pub mod name;
pub mod pool;
mod stacks;

use crate::layout::{GIB, KIB, MIB};
use crate::lock::lock;
use crate::memory::image::thread_block;
use crate::memory::ownership::THREAD_BLOCKS;
use crate::ranges::Span;
use crate::registers::call_preserving;
use crate::report::{self, fatal};
use crate::sealed::{Startup, sealed};
use crate::{keys, startup, sys};
use core::arch::naked_asm;
use core::cell::Cell;
use core::ffi::c_void;
use pool::Thread;

#[thread_local]
#[unsafe(export_name = "__stockade_stack_top")]
pub static UNSAFE_STACK_TOP: Cell<usize> = Cell::new(0);

#[thread_local]
#[unsafe(export_name = "__stockade_stack_limit")]
static UNSAFE_STACK_LIMIT: Cell<usize> = Cell::new(0);

#[thread_local]
static UNSAFE_STACK: Cell<Span> = Cell::new(Span::EMPTY);

/// The byte offset of the thread's record. Foreign code can overwrite it, so it is masked on use,
/// and the gates compare the record with the stack that they are on.
#[thread_local]
pub static RECORD_OFFSET: Cell<u32> = Cell::new(0);

sealed! {
    /// Its destructor tells us that a thread is ending.
    static EXIT_KEY: libc::pthread_key_t = 0;
}

/// For a thread that did not come through `pthread_create`.
const DEFAULT_STACK_SIZE: usize = 8 * MIB;

/// The calling thread's record, or an empty one. It is in safe memory.
pub fn current() -> &'static Thread {
    pool::at(RECORD_OFFSET.get())
}

pub fn start_main(startup: &Startup) {
    unsafe extern "C" {
        safe static __libc_stack_end: usize;
    }
    let mut key = 0;
    // SAFETY: the pointer is valid and the destructor ignores its argument.
    if unsafe { libc::pthread_key_create(&mut key, Some(finish)) } != 0 {
        fatal!("cannot create a thread-specific key");
    }
    EXIT_KEY.set(key, startup);
    let size = sys::limit(libc::RLIMIT_STACK).unwrap_or(GIB).min(64 * GIB);
    let Some(thread) = pool::acquire(size, &lock()) else {
        fatal!("no room for the main thread's stacks: raise `region-size` in stockade.toml");
    };
    adopt(thread, Span::new(__libc_stack_end - size, __libc_stack_end));
}

/// Makes `thread` the record of the calling thread, which is on its `native` stack.
pub fn adopt(thread: &'static Thread, native: Span) {
    let _access = keys::open();
    let stacks = thread.stacks.get();
    // Until there is a signal stack no gate may switch stacks, so this comes first.
    install_signal_stack(thread);
    thread.native_stack.set(native);
    thread.safe_stack.set(stacks.safe());
    thread.safe_pointer.set(stacks.safe().end);
    thread.callback.set(core::ptr::null());
    thread.id.set(sys::thread_id());
    use_unsafe_stack(thread);
    {
        let locked = lock();
        thread.thread_pointer.set(sys::thread_pointer());
        THREAD_BLOCKS.insert(thread_block(sys::thread_pointer()), &locked);
        RECORD_OFFSET.set(thread.offset());
    }
    // SAFETY: the key exists, and any value but null has its destructor called.
    unsafe { libc::pthread_setspecific(*EXIT_KEY, core::ptr::dangling()) };
}

/// Does nothing for a thread without a record.
pub fn install_signal_stack(thread: &Thread) {
    let span = thread.stacks.get().signal();
    if !span.is_empty() {
        let stack = [span.start, 0, span.len()];
        // SAFETY: the pages stay mapped until the thread is gone.
        let _ = unsafe { sys::call(libc::SYS_sigaltstack, [stack.as_ptr() as usize, 0]) };
    }
}

fn use_unsafe_stack(thread: &Thread) {
    use_as_unsafe_stack(thread.stacks.get().unsafe_objects());
}

pub fn use_as_unsafe_stack(span: Span) {
    UNSAFE_STACK.set(span);
    reset_unsafe_stack();
}

fn reset_unsafe_stack() {
    let span = UNSAFE_STACK.get();
    UNSAFE_STACK_LIMIT.set(span.start);
    UNSAFE_STACK_TOP.set(span.end);
}

/// Other destructors may still run, so the stacks stay until the kernel says the thread is gone.
unsafe extern "C" fn finish(_: *mut c_void) {
    let locked = lock();
    if UNSAFE_STACK_LIMIT.get() > UNSAFE_STACK.get().end {
        reset_unsafe_stack();
    }
    // SAFETY: the thread's function has returned, and neither variable points there any more.
    unsafe { extension::release(&locked) };
    let thread = current();
    if thread.thread_pointer.get() == sys::thread_pointer() {
        // Once the thread is joined, libc may unmap the block.
        THREAD_BLOCKS.remove(thread_block(thread.thread_pointer.take()), &locked);
        pool::release_when_gone(thread, &locked);
    }
}

/// `stack_grow(bytes) -> top`, which keeps every register but `rax` and `r11`.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn __stockade_stack_grow() {
    naked_asm!(
        ".cfi_startproc",
        "lea r11, [rip + {grow}]",
        "call {call_preserving}",
        "mov rax, r11",
        "ret",
        ".cfi_endproc",
        grow = sym grow,
        call_preserving = sym call_preserving,
    )
}

/// The unsafe heap may be the caller, so this must not allocate.
extern "C" fn grow(bytes: usize) -> usize {
    startup::prepare();
    if UNSAFE_STACK.get().is_empty() {
        let locked = lock();
        let Some(thread) = pool::acquire(DEFAULT_STACK_SIZE, &locked) else {
            fatal!("no room for an unsafe stack: raise `region-size` in stockade.toml");
        };
        thread.id.set(sys::thread_id());
        use_unsafe_stack(thread);
        pool::release_when_gone(thread, &locked);
    }
    // A landing pad restores both variables, to 0 if its frame is older than the stack.
    if UNSAFE_STACK_TOP.get() == 0 || UNSAFE_STACK_LIMIT.get() == 0 {
        reset_unsafe_stack();
    }
    let top = UNSAFE_STACK_TOP.get();
    if top.saturating_sub(UNSAFE_STACK_LIMIT.get()) >= bytes {
        return top;
    }
    let Some((top, limit)) = extension::find_room(UNSAFE_STACK.get(), top, bytes) else {
        // Finding the thread's name may need a frame.
        UNSAFE_STACK_LIMIT.set(UNSAFE_STACK_LIMIT.get() - stacks::RESERVE);
        report::stack_overflow();
    };
    UNSAFE_STACK_TOP.set(top);
    UNSAFE_STACK_LIMIT.set(limit);
    top
}

/// Whether a fault lies where the thread's safe or native stack ends.
pub fn is_stack_overflow(address: usize, stack_pointer: usize) -> bool {
    let _access = keys::open();
    let around = |at: usize, reach| Span::new(at.saturating_sub(reach), at.saturating_add(reach));
    let stacks = [current().safe_stack.get(), current().native_stack.get()];
    let at_end = |stack: &Span| !stack.is_empty() && around(stack.start, MIB).contains(address);
    stacks.iter().any(at_end) && around(stack_pointer, 64 * KIB).contains(address)
}
