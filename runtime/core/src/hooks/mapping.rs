//! `mmap` and its family. These calls ignore protection keys, so untrusted code may aim them only
//! at memory that it could write.

use crate::memory::ownership::{SAFE_MAPPINGS, protected};
use crate::memory::preparation::prepare;
use crate::memory::{foreign_allocator, heap, mappings, protection, reservation, space};
use crate::system::keys;
use crate::system::lock::lock;
use crate::system::ranges::Span;
use crate::system::report::{Protected, Violation};
use crate::system::sys::{self, Outcome, pages};
use crate::threads::mirror;
use core::ffi::c_int;
use stockade_abi::symbol;

/// Advice that changes neither contents nor what a child process sees.
const HARMLESS_ADVICE: [c_int; 11] = [
    libc::MADV_NORMAL,
    libc::MADV_RANDOM,
    libc::MADV_SEQUENTIAL,
    libc::MADV_WILLNEED,
    libc::MADV_HUGEPAGE,
    libc::MADV_NOHUGEPAGE,
    libc::MADV_DONTDUMP,
    libc::MADV_COLD,
    libc::MADV_PAGEOUT,
    libc::MADV_POPULATE_READ,
    libc::MADV_COLLAPSE,
];

/// Reports a violation unless untrusted code may change `span`.
pub fn permit(function: &'static str, span: Span) -> Result<(), c_int> {
    prepare();
    match protected(span) {
        None | Some(Protected::Unmapped) => Ok(()),
        Some(hit) => refuse(function, span, hit),
    }
}

/// As [`permit`], but also keeps the region whole: the kernel could put safe memory in a hole.
fn permit_unmapping(function: &'static str, span: Span) -> Result<(), c_int> {
    permit(function, span)?;
    if space::region().overlaps(span) && !mappings::BOUNDS.covers(span) {
        return refuse(function, span, Protected::Region);
    }
    Ok(())
}

fn refuse(function: &'static str, span: Span, hit: Protected) -> Result<(), c_int> {
    let violation = Violation::Call {
        function,
        address: span.start,
        length: span.len(),
        hit,
    };
    violation.report();
    Err(libc::EPERM)
}

fn is_safe_mapping(span: Span) -> bool {
    SAFE_MAPPINGS.find(span).is_some()
}

fn has_flag(flags: usize, flag: c_int) -> bool {
    flags as c_int & flag != 0
}

/// Untrusted code's `mmap`. The arguments of these functions are the system call's.
pub unsafe fn map(arguments: [usize; 6]) -> Outcome {
    let [address, length, _, flags, ..] = arguments;
    let fixed = has_flag(flags, libc::MAP_FIXED);
    if fixed {
        permit("mmap", pages(address, length))?;
        reservation::claim(pages(address, length))?;
    }
    let safe = match fixed {
        true => is_safe_mapping(pages(address, length)),
        false => foreign_allocator::is_running(),
    };
    // SAFETY: nothing safe is replaced, except by the allocator that owns it.
    unsafe {
        match safe {
            true => map_safe(arguments),
            false => map_unsafe(arguments),
        }
    }
}

unsafe fn map_unsafe(mut arguments: [usize; 6]) -> Outcome {
    let [address, length, protection, flags, ..] = arguments;
    let proposed =
        (address == 0).then(|| mappings::propose(length, protection as c_int, flags as c_int));
    let proposed = proposed.flatten().unwrap_or(Span::EMPTY);
    arguments[0] |= proposed.start;
    // SAFETY: the caller's promise.
    let outcome = unsafe {
        match mappings::BOUNDS.covers(pages(arguments[0], length.max(1))) {
            true => within_limit(|| sys::call(libc::SYS_mmap, arguments)),
            false => map_any(arguments),
        }
    };
    mappings::settle(
        proposed,
        outcome.map_or(Span::EMPTY, |start| pages(start, length)),
    );
    outcome
}

/// The kernel would follow a hint into a part of the spaces that is not held by a mapping.
unsafe fn map_any(mut arguments: [usize; 6]) -> Outcome {
    let [address, length, _, flags, ..] = arguments;
    if !has_flag(flags, libc::MAP_FIXED) && is_reserved_hint(address, length) {
        if has_flag(flags, libc::MAP_FIXED_NOREPLACE) {
            return Err(libc::EEXIST);
        }
        arguments[0] = 0;
    }
    // SAFETY: the caller's promise.
    within_limit(|| unsafe { sys::call(libc::SYS_mmap, arguments) })
}

fn is_reserved_hint(address: usize, length: usize) -> bool {
    address != 0 && space::is_reserved(pages(address, length))
}

/// Tries again if the failure came from a limit that was set from outside, or without libc.
fn within_limit(call: impl Fn() -> Outcome) -> Outcome {
    match call() {
        Err(libc::ENOMEM) if !keys::in_domain() && heap::follow_limit() => call(),
        outcome => outcome,
    }
}

unsafe fn map_safe(arguments: [usize; 6]) -> Outcome {
    let [_, length, protection, ..] = arguments;
    // SAFETY: the caller is trusted, and the new pages keep the protection it asked for.
    unsafe {
        let span = pages(map_any(arguments)?, length);
        if keys::available() {
            protection::protect_as_safe(span, protection as c_int).inspect_err(|_| {
                let _ = unmap_any(span.start, length);
            })?;
        }
        SAFE_MAPPINGS.insert(span, &lock());
        Ok(span.start)
    }
}

pub unsafe fn unmap(address: usize, length: usize) -> Outcome {
    permit_unmapping("munmap", pages(address, length))?;
    // SAFETY: the range is the caller's to change.
    unsafe { unmap_any(address, length) }
}

unsafe fn unmap_any(address: usize, length: usize) -> Outcome {
    let span = pages(address, length);
    // The entry goes first, since another thread may be given the address at once.
    if address.is_multiple_of(crate::system::layout::PAGE) {
        if is_safe_mapping(span) {
            SAFE_MAPPINGS.remove(span, &lock());
        }
        mirror::discard(span);
    }
    // SAFETY: the caller's promise.
    unsafe { sys::call(libc::SYS_munmap, [address, length]) }
        .inspect(|_| mappings::settle(span, Span::EMPTY))
}

pub unsafe fn remap(arguments: [usize; 5]) -> Outcome {
    let [address, old_length, new_length, flags, target] = arguments;
    // A length of 0 asks for a second view of a shared mapping.
    permit_unmapping("mremap", pages(address, old_length.max(1)))?;
    if has_flag(flags, libc::MREMAP_FIXED) {
        permit("mremap", pages(target, new_length))?;
        reservation::claim(pages(target, new_length))?;
    }
    // SAFETY: both ranges are the caller's to change.
    unsafe { remap_any(arguments) }
}

/// The pages keep their class, as they keep their key.
unsafe fn remap_any(mut arguments: [usize; 5]) -> Outcome {
    let [address, old_length, new_length, flags, target] = arguments;
    if !has_flag(flags, libc::MREMAP_FIXED) && is_reserved_hint(target, new_length) {
        arguments[4] = 0;
    }
    let old = pages(address, old_length);
    let locked = is_safe_mapping(pages(address, 1)).then(lock);
    if let Some(locked) = &locked {
        SAFE_MAPPINGS.remove(old, locked);
    }
    // SAFETY: the caller's promise.
    let outcome = unsafe { sys::call(libc::SYS_mremap, arguments) };
    let new = outcome.map_or(Span::EMPTY, |start| pages(start, new_length));
    if let Some(locked) = &locked {
        if outcome.is_err() || has_flag(flags, libc::MREMAP_DONTUNMAP) {
            SAFE_MAPPINGS.insert(old, locked);
        }
        SAFE_MAPPINGS.insert(new, locked);
    } else if outcome.is_ok() {
        if is_safe_mapping(new) {
            SAFE_MAPPINGS.remove(new, &lock());
        }
        let stays = has_flag(flags, libc::MREMAP_DONTUNMAP);
        mappings::settle(if stays { Span::EMPTY } else { old }, new);
    }
    outcome
}

pub unsafe fn protect(address: usize, length: usize, protection: c_int) -> Outcome {
    permit("mprotect", pages(address, length))?;
    // SAFETY: the range is the caller's to change.
    unsafe { protect_any(address, length, protection) }
}

unsafe fn protect_any(address: usize, length: usize, protection: c_int) -> Outcome {
    if space::VAULT_SPACE.covers(pages(address, length)) {
        reservation::claim(pages(address, length))?;
    }
    // SAFETY: the caller's promise.
    unsafe { sys::call(libc::SYS_mprotect, [address, length, protection as usize]) }
}

pub unsafe fn advise(address: usize, length: usize, advice: c_int) -> Outcome {
    if !HARMLESS_ADVICE.contains(&advice) {
        permit("madvise", pages(address, length))?;
    }
    // SAFETY: the range is the caller's to change, or nothing changes.
    unsafe { advise_any(address, length, advice) }
}

unsafe fn advise_any(address: usize, length: usize, advice: c_int) -> Outcome {
    // SAFETY: the caller's promise.
    match unsafe { sys::call(libc::SYS_madvise, [address, length, advice as usize]) } {
        // The vaults' space may have holes, round which the kernel has followed the advice.
        Err(libc::ENOMEM) if space::VAULT_SPACE.covers(pages(address, length)) => Ok(0),
        outcome => outcome,
    }
}

/// A fixed mapping takes the class of what it replaces, which older pointers still refer to.
unsafe fn map_for_trusted(arguments: [usize; 6]) -> Outcome {
    let [address, length, _, flags, ..] = arguments;
    let replaces_unsafe =
        has_flag(flags, libc::MAP_FIXED) && !is_safe_mapping(pages(address, length));
    // SAFETY: the caller is trusted.
    unsafe {
        match replaces_unsafe {
            true => map(arguments),
            false => map_safe(arguments),
        }
    }
}

/// Defines C functions that return the outcome of a system call in libc's way. Each parameter is a
/// whole register, of which the kernel reads only the part that its type has.
macro_rules! wrappers {
    ($(fn $name:ident $parameters:tt = $body:expr;)*) => {
        wrappers! { $(#[unsafe(no_mangle)] fn $name $parameters = $body;)* }
    };
    ($(#[$export:meta] fn $name:ident($($parameter:ident),*) = $body:expr;)*) => {$(
        #[$export]
        unsafe extern "C" fn $name($($parameter: usize),*) -> isize {
            // SAFETY: the caller follows the contract of the libc function.
            $crate::system::sys::to_libc(unsafe { $body })
        }
    )*};
}
pub(crate) use wrappers;

wrappers! {
    fn mmap(at, length, access, flags, file, offset) = map([at, length, access, flags, file, offset]);
    fn mmap64(at, length, access, flags, file, offset) =
        map([at, length, access, flags, file, offset]);
    fn munmap(at, length) = unmap(at, length);
    fn mremap(at, old, new, flags, to) = remap([at, old, new, flags, remap_target(flags, to)]);
    fn mprotect(at, length, access) = protect(at, length, access as c_int);
    fn madvise(at, length, advice) = advise(at, length, advice as c_int);
}

wrappers! {
    #[unsafe(export_name = symbol!(safe_mmap))]
    fn trusted_mmap(at, length, access, flags, file, offset) =
        map_for_trusted([at, length, access, flags, file, offset]);
    #[unsafe(export_name = symbol!(munmap))]
    fn trusted_munmap(at, length) = unmap_any(at, length);
    #[unsafe(export_name = symbol!(mremap))]
    fn trusted_mremap(at, old, new, flags, to) =
        remap_any([at, old, new, flags, remap_target(flags, to)]);
    #[unsafe(export_name = symbol!(mprotect))]
    fn trusted_mprotect(at, length, access) = protect_any(at, length, access as c_int);
    #[unsafe(export_name = symbol!(madvise))]
    fn trusted_madvise(at, length, advice) = advise_any(at, length, advice as c_int);
}

/// `mremap` is variadic, so without one of these flags its last register holds anything.
fn remap_target(flags: usize, target: usize) -> usize {
    match has_flag(flags, libc::MREMAP_FIXED | libc::MREMAP_DONTUNMAP) {
        true => target,
        false => 0,
    }
}
