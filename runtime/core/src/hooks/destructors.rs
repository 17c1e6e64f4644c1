//! The destructors of the executable's thread-locals.
//!
//! libc keeps a record for each in a block from `calloc`, where a bug could aim it at any object. So
//! they are kept in a list in safe memory, and libc gets one entry that runs the list. libc reads that
//! entry's record without the protection key, so it lies in a safe thread-local, which has none.

use super::next;
use crate::memory::heap::{Block, Heap, SafeHeap};
use crate::system::executable::IMAGE;
use crate::system::keys;
use core::cell::Cell;
use core::ffi::c_int;
use core::ptr::null_mut;

type Destructor = unsafe extern "C" fn(usize);

struct Pending {
    destructor: Destructor,
    object: usize,
    earlier: *mut Pending,
}

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Absent,
    /// libc is about to allocate the record.
    Requested,
    Listed,
}

#[thread_local]
static LATEST: Cell<*mut Pending> = Cell::new(null_mut());
#[thread_local]
static ENTRY: Cell<Entry> = Cell::new(Entry::Absent);
#[thread_local]
static RECORD: Cell<[usize; 8]> = Cell::new([0; _]);

/// The answer to a call of `calloc`, if it is libc's for the record.
#[inline(always)]
pub fn lend_record(count: usize, size: usize) -> Option<Block> {
    let is_wanted = ENTRY.get() == Entry::Requested && count == 1 && size <= size_of_val(&RECORD);
    is_wanted.then(|| {
        ENTRY.set(Entry::Listed);
        RECORD.set([0; _]);
        RECORD.as_ptr().cast()
    })
}

pub fn is_record(block: Block) -> bool {
    block == RECORD.as_ptr().cast()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __cxa_thread_atexit_impl(
    destructor: Destructor,
    object: usize,
    owner: usize,
) -> c_int {
    // A guest is discarded without running any of its code, so its destructors need no list.
    if keys::in_domain() {
        return 0;
    }
    let register = next::__cxa_thread_atexit_impl();
    if !IMAGE.contains(destructor as usize) {
        // SAFETY: the same contract.
        return unsafe { register(destructor as usize, object, owner) };
    }
    if push(destructor, object).is_none() {
        return -1;
    }
    if ENTRY.get() != Entry::Absent {
        return 0;
    }
    ENTRY.set(Entry::Requested);
    // SAFETY: the function ignores its argument, and is in the executable like `destructor`.
    let outcome = unsafe { register(run_all as *const () as usize, 0, owner) };
    ENTRY.set(Entry::Listed);
    outcome
}

fn push(destructor: Destructor, object: usize) -> Option<()> {
    let _access = keys::open();
    let pending = SafeHeap::allocate(size_of::<Pending>()).cast::<Pending>();
    (!pending.is_null()).then(|| {
        let earlier = LATEST.replace(pending);
        // SAFETY: the block is new, and large enough.
        unsafe {
            pending.write(Pending {
                destructor,
                object,
                earlier,
            });
        }
    })
}

fn pop() -> Option<Pending> {
    let (latest, _access) = (LATEST.get(), keys::open());
    // SAFETY: the list owns its entries.
    (!latest.is_null()).then(|| unsafe {
        let pending = latest.read();
        LATEST.set(pending.earlier);
        SafeHeap::free(latest.cast());
        pending
    })
}

/// From the last to the first, as libc would.
extern "C" fn run_all(_: usize) {
    while let Some(pending) = pop() {
        // SAFETY: the destructor was registered with this object.
        unsafe { (pending.destructor)(pending.object) };
    }
    ENTRY.set(Entry::Absent);
}
