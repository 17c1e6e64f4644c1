//! The thread-specific keys of a library's runtime and heaps, whose destructors must go when the
//! library does.

use core::ffi::{c_int, c_void};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicUsize};
use libc::pthread_key_t;

static KEYS: [AtomicU32; 32] = [const { AtomicU32::new(0) }; _];
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// # Safety
/// As for `pthread_key_create`.
pub unsafe fn create(
    key: &mut pthread_key_t,
    destructor: Option<unsafe extern "C" fn(*mut c_void)>,
) -> c_int {
    // SAFETY: the caller's promise.
    let error = unsafe { libc::pthread_key_create(key, destructor) };
    if error == 0 {
        KEYS[COUNT.fetch_add(1, Relaxed)].store(*key, Relaxed);
    }
    error
}

/// For when none of the library's code will run again.
pub fn delete_all() {
    for key in &KEYS[..COUNT.load(Relaxed)] {
        // SAFETY: the key is ours.
        unsafe { libc::pthread_key_delete(key.load(Relaxed)) };
    }
}
