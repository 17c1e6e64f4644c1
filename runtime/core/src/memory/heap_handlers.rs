//! What libc calls for each heap: a thread's destructor, and three handlers of `fork`.
//!
//! libc would call them without access to safe memory, and without the record of a checked heap. So
//! it is given functions that add both.

use super::mimalloc::Checked;
use crate::system::keys;
#[cfg(feature = "library")]
use crate::system::thread_keys::create as pthread_key_create;
use core::ffi::{c_int, c_void};
use core::mem::transmute;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
#[cfg(not(feature = "library"))]
use libc::pthread_key_create;
use libc::pthread_key_t;
use stockade_abi::checked_heaps::COUNT;

/// Here the safe heap has the number after those of the checked ones.
const SAFE: usize = COUNT;
const DESTRUCTOR: usize = 0;

static HANDLERS: [[AtomicUsize; 4]; COUNT + 1] = [const { [const { AtomicUsize::new(0) }; _] }; _];

/// # Safety
/// That handler must have been stored.
#[inline(never)]
unsafe fn run(heap: usize, index: usize, argument: *mut c_void) {
    type OfSafe = unsafe extern "C" fn(*mut c_void);
    type OfChecked = unsafe extern "C" fn(Checked, *mut c_void);
    let _access = keys::open();
    let handler = HANDLERS[heap][index].load(Relaxed);
    // SAFETY: the caller's promise. A handler without that parameter ignores the register.
    unsafe {
        match heap {
            SAFE => transmute::<usize, OfSafe>(handler)(argument),
            _ => transmute::<usize, OfChecked>(handler)(Checked::numbered(heap), argument),
        }
    }
}

struct Adapters {
    destructor: unsafe extern "C" fn(*mut c_void),
    at_fork: [unsafe extern "C" fn(); 3],
}

impl Adapters {
    const fn of<const HEAP: usize>() -> Self {
        unsafe extern "C" fn destructor<const HEAP: usize>(value: *mut c_void) {
            // SAFETY: a handler is stored before its adapter is registered.
            unsafe { run(HEAP, DESTRUCTOR, value) }
        }
        unsafe extern "C" fn at_fork<const HEAP: usize, const INDEX: usize>() {
            // SAFETY: as above.
            unsafe { run(HEAP, INDEX, null_mut()) }
        }
        Self {
            destructor: destructor::<HEAP>,
            at_fork: [at_fork::<HEAP, 1>, at_fork::<HEAP, 2>, at_fork::<HEAP, 3>],
        }
    }
}

macro_rules! adapters {
    ($($heap:literal)*) => {
        [$(Adapters::of::<$heap>()),*]
    };
}
static ADAPTERS: [Adapters; COUNT + 1] = adapters!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14);

fn store(heap: usize, index: usize, handler: usize) {
    let _access = keys::open();
    HANDLERS[heap][index].store(handler, Relaxed);
}

/// A heap has only one key with a destructor.
fn create_key(heap: usize, key: &mut pthread_key_t, destructor: usize) -> c_int {
    let adapter = (destructor != 0).then(|| {
        store(heap, DESTRUCTOR, destructor);
        ADAPTERS[heap].destructor
    });
    // SAFETY: the pointer is valid, and the handler is stored.
    unsafe { pthread_key_create(key, adapter) }
}

fn handle_forks(heap: usize, handlers: [usize; 3]) -> c_int {
    for (index, handler) in (1..).zip(handlers) {
        store(heap, index, handler);
    }
    let [prepare, parent, child] = ADAPTERS[heap].at_fork.map(Some);
    // SAFETY: all three handlers are stored.
    unsafe { libc::pthread_atfork(prepare, parent, child) }
}

#[unsafe(no_mangle)]
extern "C" fn safe_pthread_key_create(key: &mut pthread_key_t, destructor: usize) -> c_int {
    create_key(SAFE, key, destructor)
}

#[unsafe(no_mangle)]
extern "C" fn checked_pthread_key_create(
    heap: Checked,
    key: &mut pthread_key_t,
    destructor: usize,
) -> c_int {
    create_key(heap.number(), key, destructor)
}

#[unsafe(no_mangle)]
extern "C" fn safe_pthread_atfork(prepare: usize, parent: usize, child: usize) -> c_int {
    handle_forks(SAFE, [prepare, parent, child])
}

#[unsafe(no_mangle)]
extern "C" fn checked_pthread_atfork(
    heap: Checked,
    prepare: usize,
    parent: usize,
    child: usize,
) -> c_int {
    handle_forks(heap.number(), [prepare, parent, child])
}
