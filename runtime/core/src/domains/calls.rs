//! What the `stockade` crate calls to run a domain on a protection key. The crate is untrusted, so
//! every argument is checked.

use super::instance::{Entry, Instance, SystemCallSet, misuse};
use super::{host, locals, signals};
use crate::system::guest::Kind;
use crate::system::keys;
use crate::system::lock::lock;
use crate::system::ranges::Span;
use core::ffi::c_int;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

const NO_KEYS: c_int = 0;
const OUT_OF_KEYS: c_int = -1;

const FAULTED: u32 = 1;
const HAD_EFFECTS: u32 = 2;

/// A bit for each key. Threads keep their rights to a key that they have used, so it never goes back
/// to the kernel, which might give it to a vault.
static TAKEN_KEYS: AtomicU32 = AtomicU32::new(0);
static SPARE_KEYS: AtomicU32 = AtomicU32::new(0);

fn taken(key: c_int) -> usize {
    match key {
        1..16 if TAKEN_KEYS.load(Relaxed) & 1 << key != 0 => key as usize,
        _ => misuse(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn __stockade_domain_key() -> c_int {
    if !host::is_supported() {
        return NO_KEYS;
    }
    if !signals::take_over() {
        return OUT_OF_KEYS;
    }
    let _locked = lock();
    let spare = SPARE_KEYS.load(Relaxed);
    let Some(key) = (spare != 0)
        .then(|| spare.ilog2() as usize)
        .or_else(keys::allocate_closed)
    else {
        return OUT_OF_KEYS;
    };
    SPARE_KEYS.fetch_and(!(1 << key), Relaxed);
    TAKEN_KEYS.fetch_or(1 << key, Relaxed);
    key as c_int
}

#[unsafe(no_mangle)]
extern "C" fn __stockade_domain_release_key(key: c_int) {
    let (bit, _locked) = (1 << taken(key), lock());
    TAKEN_KEYS.fetch_and(!bit, Relaxed);
    SPARE_KEYS.fetch_or(bit, Relaxed);
}

#[unsafe(no_mangle)]
extern "C" fn __stockade_domain_create(
    key: c_int,
    entry: Entry,
    buffer_size: usize,
    allowed: Option<&SystemCallSet>,
) -> usize {
    Instance::create(taken(key), entry, buffer_size, allowed).map_or(0, Instance::handle)
}

fn idle(handle: usize) -> &'static Instance {
    Instance::idle(handle).unwrap_or_else(|| misuse())
}

#[unsafe(no_mangle)]
extern "C" fn __stockade_domain_destroy(handle: usize) {
    idle(handle).destroy();
}

#[unsafe(no_mangle)]
extern "C" fn __stockade_domain_buffer(handle: usize) -> usize {
    let instance = idle(handle);
    keys::grant(instance.key.get());
    instance.buffer.get().start
}

#[unsafe(no_mangle)]
extern "C" fn __stockade_domain_owns(handle: usize, address: usize, length: usize) -> bool {
    idle(handle)
        .plain_memory
        .covers(Span::sized(address, length))
}

#[unsafe(no_mangle)]
extern "C" fn __stockade_domain_resume(handle: usize) -> u32 {
    let instance = idle(handle);
    keys::grant(instance.key.get());
    instance.had_effects.set(false);
    match host::prepare() {
        Ok(selector) => instance.resume(selector),
        Err(reason) => instance.end(Kind::Unavailable, 0, format_args!("{reason}")),
    }
    let flag = |is_set: bool, bit| if is_set { bit } else { 0 };
    flag(instance.has_ended.get(), FAULTED) | flag(instance.had_effects.get(), HAD_EFFECTS)
}

/// For the guest: whether it has no descriptor, no mapping but its heap's, and the thread-locals
/// that it had when it first asked.
#[unsafe(no_mangle)]
extern "C" fn __stockade_domain_is_pristine(heap_size: usize) -> bool {
    let instance = Instance::running().unwrap_or_else(|| misuse());
    instance.files.find(Span::new(0, usize::MAX)).is_none()
        && instance.bytes_mapped.get() == heap_size
        // SAFETY: they are the running instance's.
        && unsafe { locals::are_unchanged(instance.locals.get()) }
}
