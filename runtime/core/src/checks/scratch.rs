//! Private memory for a stand-in's copies, which must not change between check and use.

use crate::memory::heap::{self, Block, Heap, HeldHeap, SafeHeap, UnsafeHeap};
use crate::system::keys;
use crate::system::sealed::sealed;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::mem::MaybeUninit;

/// Enough for nearly every format and line, and little for a signal stack.
pub const SMALL: usize = 1024;

/// libc's `_pthread_cleanup_buffer`.
type Cleanup = MaybeUninit<[usize; 4]>;

/// Where large copies are kept.
pub struct Heaps {
    allocate_safe: fn(usize) -> Block,
    allocate_unsafe: fn(usize) -> Block,
    free: unsafe extern "C" fn(Block),
}

impl Heaps {
    pub const fn of<Safe: Heap, Held: Heap, Unsafe: Heap>() -> Self {
        Self {
            allocate_safe: Safe::allocate,
            allocate_unsafe: Unsafe::allocate,
            free: heap::free_any::<Safe, Held, Unsafe>,
        }
    }
}

sealed! {
    pub static HEAPS: Heaps = Heaps::of::<SafeHeap, HeldHeap, UnsafeHeap>();
}

unsafe extern "C" {
    fn _pthread_cleanup_push(
        cleanup: *mut Cleanup,
        routine: unsafe extern "C" fn(*mut c_void),
        argument: *mut c_void,
    );
    fn _pthread_cleanup_pop(cleanup: *mut Cleanup, execute: c_int);
}

#[repr(align(16))]
struct Aligned<const N: usize>(MaybeUninit<[u8; N]>);

/// Lends `work` uninitialised bytes, aligned to 16. Up to `ON_STACK` of them need no heap, which a
/// signal handler could not use. `None` if there is no memory.
pub fn with_bytes<const ON_STACK: usize, R>(
    size: usize,
    work: impl FnOnce(*mut u8) -> R,
) -> Option<R> {
    let mut local = Aligned::<ON_STACK>(MaybeUninit::uninit());
    let mut cleanup = Cleanup::uninit();
    let block = match size <= ON_STACK {
        true => None,
        false => Some(allocate(size, &mut cleanup)?),
    };
    let result = work(block.unwrap_or(local.0.as_mut_ptr().cast()));
    if let Some(block) = block {
        // SAFETY: `allocate` made both, and `work` is done with the block.
        unsafe { release(block, &mut cleanup) };
    }
    Some(result)
}

/// The block is freed if the thread is cancelled, except in a domain, which is discarded whole.
#[cold]
fn allocate(size: usize, cleanup: &mut Cleanup) -> Option<*mut u8> {
    // SAFETY: `release` takes the handler off the list before `cleanup` goes out of scope.
    unsafe {
        // Where safe memory is closed, the hardware stops what a changed copy could do.
        let block = match keys::closed() {
            true => (HEAPS.allocate_unsafe)(size),
            false => (HEAPS.allocate_safe)(size),
        };
        if !block.is_null() && !keys::in_domain() {
            _pthread_cleanup_push(cleanup, HEAPS.free, block);
        }
        (!block.is_null()).then_some(block.cast())
    }
}

#[cold]
unsafe fn release(block: *mut u8, cleanup: &mut Cleanup) {
    // SAFETY: the caller passes what `allocate` made.
    unsafe {
        if !keys::in_domain() {
            _pthread_cleanup_pop(cleanup, 0);
        }
        (HEAPS.free)(block.cast());
    }
}

/// Lends `work` a copy of `text`, with its NUL.
///
/// # Safety
/// `text` must be a C string.
pub unsafe fn with_text<R>(text: *const c_char, work: impl FnOnce(&mut [u8]) -> R) -> Option<R> {
    // SAFETY: the caller's promise, and the copy has room for the text and a NUL.
    unsafe {
        let length = CStr::from_ptr(text).count_bytes();
        with_bytes::<SMALL, _>(length + 1, |copy| {
            copy.copy_from_nonoverlapping(text.cast(), length);
            copy.add(length).write(0);
            work(core::slice::from_raw_parts_mut(copy, length + 1))
        })
    }
}

/// What a buffer is filled with to see how much of it libc then writes.
pub const UNTOUCHED: u8 = 0xff;

/// The part of such a buffer up to the NUL that libc wrote last. It may have other NULs in it.
pub fn touched(buffer: &[u8]) -> &[u8] {
    let last = buffer.iter().rposition(|&byte| byte != UNTOUCHED);
    &buffer[..last.map_or(0, |last| last + 1)]
}

/// How the printf and scanf families fail for want of memory.
pub fn out_of_memory() -> c_int {
    crate::system::sys::set_errno(libc::ENOMEM);
    -1
}
