//! The threads of an executable, each of which gets its stacks before it runs.

use super::pool::{self, Thread};
use super::{Growth, mirror};
use crate::memory::image::thread_block;
use crate::memory::ownership::THREAD_BLOCKS;
use crate::system::layout::{GIB, KIB, MIB};
use crate::system::lock::lock;
use crate::system::print::fatal;
use crate::system::ranges::Span;
use crate::system::sealed::{Startup, sealed};
use crate::system::{keys, sys};
use core::cell::Cell;
use core::ffi::c_void;

/// The byte offset of the thread's record. Foreign code can overwrite it, so it is masked on use,
/// and the gates compare the record with the stack that they are on.
#[thread_local]
pub static RECORD_OFFSET: Cell<u32> = Cell::new(0);

sealed! {
    /// Its destructor tells us that a thread is ending.
    static EXIT_KEY: libc::pthread_key_t = 0;
    static MAIN_RECORD_OFFSET: u32 = 0;
}

/// The calling thread's record, or an empty one. It is in safe memory.
pub fn current() -> &'static Thread {
    pool::at(RECORD_OFFSET.get())
}

pub fn native_stack() -> Span {
    current().native_stack.get()
}

unsafe extern "C" {
    safe static __libc_stack_end: usize;
}

/// Whether this is the thread that the kernel started the program on.
pub fn is_main() -> bool {
    native_stack().end == __libc_stack_end
}

/// The main thread's native stack, as far as the present limit lets it grow.
fn main_native_stack() -> Span {
    // Unlike the native stack, ours count against a limit on the address space before they are used.
    let share = sys::limit(libc::RLIMIT_AS).map_or(64 * GIB, |all| (all / 16).max(8 * MIB));
    let size = sys::limit(libc::RLIMIT_STACK)
        .unwrap_or(GIB)
        .min(share.min(64 * GIB));
    Span::new(__libc_stack_end - size, __libc_stack_end)
}

pub fn start_main(startup: &Startup) {
    let mut key = 0;
    // SAFETY: the pointer is valid and the destructor ignores its argument.
    if unsafe { libc::pthread_key_create(&mut key, Some(finish)) } != 0 {
        fatal!("cannot create a thread-specific key");
    }
    EXIT_KEY.set(key, startup);
    // SAFETY: the handler takes no arguments and lives as long as the process.
    unsafe { libc::pthread_atfork(None, None, Some(pool::forget_other_threads)) };
    let native = main_native_stack();
    let Some(thread) = pool::acquire(native.len(), Growth::WithLimit, &lock()) else {
        fatal!("no room for the main thread's stacks: raise `region-size` in stockade.toml");
    };
    MAIN_RECORD_OFFSET.set(thread.offset(), startup);
    adopt(thread, native);
}

/// Lets the main thread's safe stack grow as the kernel now lets its native one.
pub fn follow_stack_limit() {
    let (locked, main) = (lock(), pool::at(*MAIN_RECORD_OFFSET));
    let (native, known) = (main_native_stack(), main.native_stack.get());
    // The record passes to another thread if the main thread has ended.
    if native.end == known.end && native.start < known.start {
        let mut stacks = main.stacks.get();
        // If memory is short the stack stays as it is, and overflows as the native one would.
        let _ = stacks.deepen(native.len(), &locked);
        main.stacks.set(stacks);
        main.safe_stack.set(stacks.safe());
        main.native_stack.set(native);
    }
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
    mirror::assign(stacks.safe().end, stacks.mirror(), stacks.further_mirrors());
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

/// Other destructors may still run, so the stacks stay until the kernel says the thread is gone.
unsafe extern "C" fn finish(_: *mut c_void) {
    let locked = lock();
    let thread = current();
    if thread.thread_pointer.get() == sys::thread_pointer() {
        // Once the thread is joined, libc may unmap the block.
        THREAD_BLOCKS.remove(thread_block(thread.thread_pointer.take()), &locked);
        pool::release_when_gone(thread, &locked);
    }
}

/// Whether a fault lies where the thread's safe or native stack ends.
pub fn is_stack_overflow(address: usize, stack_pointer: usize) -> bool {
    let _access = keys::open();
    let around = |at: usize, reach| Span::new(at.saturating_sub(reach), at.saturating_add(reach));
    let stacks = [current().safe_stack.get(), current().native_stack.get()];
    let at_end = |stack: &Span| !stack.is_empty() && around(stack.start, MIB).contains(address);
    stacks.iter().any(at_end) && around(stack_pointer, 64 * KIB).contains(address)
}
