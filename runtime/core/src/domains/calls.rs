//! What the `stockade` crate calls to run a domain on a protection key. The crate is untrusted, so
//! every argument is checked.

use super::instance::{Entry, Instance, misuse};
use super::{host, locals, signals};
use crate::system::keys;
use crate::system::lock::lock;
use crate::system::ranges::Span;
use core::ffi::c_int;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use stockade_abi::domain::{FAULTED, HAD_EFFECTS, NO_KEYS, OUT_OF_KEYS, SystemCallSet};
use stockade_abi::fault::FaultKind;
use stockade_abi::symbol;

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

#[unsafe(export_name = symbol!(domain_key))]
extern "C" fn domain_key() -> c_int {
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

#[unsafe(export_name = symbol!(domain_release_key))]
extern "C" fn domain_release_key(key: c_int) {
    let (bit, _locked) = (1 << taken(key), lock());
    TAKEN_KEYS.fetch_and(!bit, Relaxed);
    SPARE_KEYS.fetch_or(bit, Relaxed);
}

#[unsafe(export_name = symbol!(domain_create))]
extern "C" fn domain_create(
    key: c_int,
    entry: Entry,
    buffer_size: usize,
    allowed: Option<&SystemCallSet>,
) -> usize {
    Instance::create(
        taken(key),
        signals::stack_key(),
        entry,
        buffer_size,
        allowed,
    )
    .map_or(0, Instance::handle)
}

fn idle(handle: usize) -> &'static Instance {
    Instance::idle(handle).unwrap_or_else(|| misuse())
}

#[unsafe(export_name = symbol!(domain_destroy))]
extern "C" fn domain_destroy(handle: usize) {
    idle(handle).destroy();
}

#[unsafe(export_name = symbol!(domain_buffer))]
extern "C" fn domain_buffer(handle: usize) -> usize {
    let instance = idle(handle);
    keys::grant(instance.key.get());
    instance.buffer.get().start
}

#[unsafe(export_name = symbol!(domain_owns))]
extern "C" fn domain_owns(handle: usize, address: usize, length: usize) -> bool {
    idle(handle)
        .plain_memory
        .covers(Span::sized(address, length))
}

#[unsafe(export_name = symbol!(domain_resume))]
extern "C" fn domain_resume(handle: usize) -> u32 {
    let instance = idle(handle);
    keys::grant(instance.key.get());
    instance.had_effects.set(false);
    match host::prepare() {
        Ok(selector) => instance.resume(selector),
        Err(reason) => instance.end(FaultKind::Unavailable, 0, format_args!("{reason}")),
    }
    let flag = |is_set: bool, bit| if is_set { bit } else { 0 };
    flag(instance.has_ended.get(), FAULTED) | flag(instance.had_effects.get(), HAD_EFFECTS)
}

/// For the guest: whether it has no descriptor, no mapping but its heap's, and the thread-locals
/// that it had when it first asked.
#[unsafe(export_name = symbol!(domain_is_pristine))]
extern "C" fn domain_is_pristine(heap_size: usize) -> bool {
    let instance = Instance::running().unwrap_or_else(|| misuse());
    instance.files.find(Span::new(0, usize::MAX)).is_none()
        && instance.bytes_mapped.get() == heap_size
        // SAFETY: they are the running instance's.
        && unsafe { locals::are_unchanged(instance.locals.get()) }
}
