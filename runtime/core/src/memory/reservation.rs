//! Keeps everything else out of the parts of the spaces that are not in use.
//!
//! They are normally mapped without access. The kernel counts such mappings against `RLIMIT_AS` and
//! `RLIMIT_MEMLOCK`, so a process to which that matters gives them up for good. From then on the
//! parts stay empty because they lie far from where the kernel puts mappings, and because the hooks
//! pass on no hint that leads there.

use crate::system::keys;
use crate::system::layout::{ADDRESS_LIMIT, CLEARANCE, Placement};
use crate::system::lock::{Locked, lock};
use crate::system::print::fatal;
use crate::system::ranges::{RangeSet, Span};
use crate::system::sys::{self, Outcome};
use core::ffi::c_int;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Both change only under the lock.
static VACANT: RangeSet<{ 1 << 16 }> = RangeSet::new();
static IS_GIVEN_UP: AtomicBool = AtomicBool::new(false);

/// A larger limit has room for all the spaces.
fn is_limited() -> bool {
    sys::limit(libc::RLIMIT_AS).is_some_and(|limit| limit < CLEARANCE)
}

pub fn is_given_up() -> bool {
    let _access = keys::open();
    IS_GIVEN_UP.load(Relaxed)
}

pub fn is_vacant(span: Span) -> bool {
    let _access = keys::open();
    VACANT.covers(span)
}

/// Sets `size` bytes aside, with a guard on each side.
pub fn reserve(size: usize, align: usize, locked: &Locked) -> Option<Span> {
    if is_limited() {
        give_up(locked);
    }
    for _ in 0..64 {
        let placement = Placement::choose(size, align, sys::random())?;
        let whole = placement.with_guards();
        // SAFETY: always sound.
        let kernels_choice = unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as usize;
        if !placement.is_clear_of(kernels_choice) || VACANT.find(whole).is_some() {
            continue;
        }
        match is_given_up() || map_exactly(whole).ok()? {
            true => return VACANT.insert(whole).ok().map(|()| placement.usable),
            false => continue,
        }
    }
    None
}

/// Unmaps all that is vacant.
pub fn give_up(_: &Locked) {
    if IS_GIVEN_UP.swap(true, Relaxed) {
        return;
    }
    for span in VACANT.within(Span::new(0, ADDRESS_LIMIT)) {
        // SAFETY: nothing uses a vacant range.
        let _ = unsafe { sys::unmap(span) };
    }
}

/// Hands a vacant range back to the kernel for good.
///
/// # Safety
/// Nothing may allocate from `span` afterwards.
pub unsafe fn leave(span: Span, _: &Locked) {
    if VACANT.remove(span).is_ok() && !IS_GIVEN_UP.load(Relaxed) {
        // SAFETY: nothing uses a vacant range.
        let _ = unsafe { sys::unmap(span) };
    }
}

/// Gives the reservation up if the address space is limited by now. Returns whether that is news.
pub fn follow_limit(locked: &Locked) -> bool {
    let is_news = !is_given_up() && is_limited();
    if is_news {
        give_up(locked);
    }
    is_news
}

/// Makes sure that `span` is mapped. What was vacant has no access yet.
///
/// # Safety
/// The caller must hold the lock.
pub unsafe fn occupy(span: Span) -> Result<(), c_int> {
    for part in VACANT.within(span) {
        VACANT.remove(part).map_err(|_| libc::ENOMEM)?;
        if !IS_GIVEN_UP.load(Relaxed) {
            continue;
        }
        match map_exactly(part) {
            Ok(true) => {}
            Ok(false) => return Err(libc::EEXIST),
            Err(_) => {
                // This undoes the removal, so it needs no further entry.
                let _ = VACANT.insert(part);
                return Err(libc::ENOMEM);
            }
        }
    }
    Ok(())
}

/// As [`occupy`], for vaults and domains, which map and protect their own addresses. The caller
/// must not hold the lock, unless `span` is in use already.
pub fn claim(span: Span) -> Result<(), c_int> {
    let _access = keys::open();
    if VACANT.find(span).is_none() {
        return Ok(());
    }
    let _locked = lock();
    // SAFETY: the lock is held.
    match unsafe { occupy(span) } {
        Err(libc::EEXIST) => Ok(()),
        outcome => outcome,
    }
}

/// Returns the memory of `span` to the system.
///
/// # Safety
/// The caller must hold the lock, and nothing may use `span` any more.
pub unsafe fn vacate(span: Span) -> Outcome {
    // A range for which the table has no room stays mapped, as if it were in use.
    let is_listed = VACANT.insert(span).is_ok();
    // SAFETY: the caller's promise.
    unsafe {
        match is_listed && IS_GIVEN_UP.load(Relaxed) {
            true => sys::unmap(span),
            false => map_inaccessible(span, libc::MAP_FIXED),
        }
    }
}

/// For a range that was vacant and turns out to be mapped.
pub fn report_intruder(span: Span) -> ! {
    fatal!(
        "a system call that bypassed libc mapped memory near {:#x}, which is reserved",
        span.start
    )
}

/// Returns false if the addresses are taken.
fn map_exactly(span: Span) -> Result<bool, c_int> {
    // SAFETY: nothing is replaced, and nobody knows of a mapping that went elsewhere.
    unsafe {
        match map_inaccessible(span, libc::MAP_FIXED_NOREPLACE) {
            Ok(start) if start == span.start => Ok(true),
            // A kernel that does not know the flag takes the address as a hint.
            Ok(start) => sys::unmap(Span::sized(start, span.len())).map(|_| false),
            Err(libc::EEXIST) => Ok(false),
            Err(error) => Err(error),
        }
    }
}

/// # Safety
/// With `MAP_FIXED`, nothing may use `span` any more.
unsafe fn map_inaccessible(span: Span, flags: c_int) -> Outcome {
    // SAFETY: the caller's promise. The advice discards nothing.
    unsafe {
        let start = sys::map_anonymous(span, libc::PROT_NONE, libc::MAP_NORESERVE | flags)?;
        let _ = sys::advise(Span::sized(start, span.len()), libc::MADV_DONTDUMP);
        Ok(start)
    }
}
