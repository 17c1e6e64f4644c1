//! The two reserved ranges from which heaps and stacks take their pages. An address never changes
//! its class, since neither range is ever given back to the kernel.

use crate::layout::{GIB, MIB, Placement};
use crate::lock::{Locked, lock};
use crate::ranges::{RangeSet, Span};
use crate::report::{fatal, refuse_to_run, say};
use crate::sealed::{Startup, sealed};
use crate::startup::POLICY;
use crate::sys::{self, Outcome};
use crate::{keys, layout};
use core::ffi::c_int;

sealed! {
    #[unsafe(export_name = "__stockade_region_base")]
    static REGION_BASE: usize = 0;
    #[unsafe(export_name = "__stockade_region_size")]
    static REGION_SIZE: usize = 0;
    pub static SAFE_SPACE: Span = Span::EMPTY;
    /// The part of the region that is set aside for vaults.
    pub static VAULT_SPACE: Span = Span::EMPTY;
    /// Where each space is filled from. A base that is aligned to its size has few random bits.
    static ORIGINS: [usize; 2] = [0; 2];
}

pub const LARGEST_SAFE_SPACE: usize = 2048 * GIB;
const SMALLEST_SAFE_SPACE: usize = 128 * MIB;
const LARGEST_VAULT_SPACE: usize = 4 * GIB;
const INACCESSIBLE: c_int = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Safe,
    Unsafe,
}

pub fn region() -> Span {
    Span::new(*REGION_BASE, *REGION_BASE + *REGION_SIZE)
}

pub fn region_with_guards() -> Span {
    Placement { usable: region() }.with_guards()
}

#[inline(always)]
pub fn in_region(address: usize) -> bool {
    address.wrapping_sub(*REGION_BASE) < *REGION_SIZE
}

/// The safe heap is never used as a stack, so any address in the safe space will do.
#[inline(always)]
pub fn on_safe_stack() -> bool {
    SAFE_SPACE.contains(sys::stack_pointer())
}

pub fn reserve(startup: &Startup) {
    let size = POLICY.region_size;
    let region = reserve_anywhere(size).unwrap_or_else(|| cannot_reserve(size));
    REGION_BASE.set(region.start, startup);
    REGION_SIZE.set(size, startup);

    // Under a limit, leave half of what remains to libraries, native stacks and mappings.
    let spare = sys::limit(libc::RLIMIT_AS).map_or(usize::MAX, |all| all.saturating_sub(size) / 2);
    let sizes = (0..usize::BITS).map(|halvings| LARGEST_SAFE_SPACE >> halvings);
    let safe = sizes
        .take_while(|&size| size >= SMALLEST_SAFE_SPACE)
        .filter(|&size| size <= spare)
        .find_map(reserve_anywhere);
    SAFE_SPACE.set(safe.unwrap_or_else(|| cannot_reserve(size)), startup);

    let classes = [Class::Safe, Class::Unsafe];
    let origin = |bounds: Span| bounds.start + sys::random() % (bounds.len() / 8);
    ORIGINS.set(classes.map(|class| origin(class.bounds())), startup);
    let locked = lock();
    for class in classes {
        class.add_free(class.bounds(), &locked);
    }
    let (free, vaults) = (
        Class::Unsafe.free_ranges(),
        LARGEST_VAULT_SPACE.min(size / 16),
    );
    let vaults = free.take(vaults, MIB, region.end - vaults - MIB);
    VAULT_SPACE.set(vaults.unwrap_or(Span::EMPTY), startup);
}

fn cannot_reserve(region_size: usize) -> ! {
    let needed = region_size + 2 * (SMALLEST_SAFE_SPACE + layout::GUARD);
    let (region_mib, needed_kib) = (region_size / MIB, needed / layout::KIB);
    match sys::limit(libc::RLIMIT_AS) {
        Some(limit) => say!(
            "error: cannot reserve address space for the {region_mib} MiB unsafe region: \
             `ulimit -v` is {}. Raise it above {needed_kib}, or rebuild with a smaller \
             `region-size` in stockade.toml. The reservation uses no memory.",
            limit / layout::KIB
        ),
        None => say!(
            "error: cannot reserve address space for the {region_mib} MiB unsafe region. \
             Rebuild with a smaller `region-size` in stockade.toml."
        ),
    }
    refuse_to_run()
}

fn reserve_anywhere(size: usize) -> Option<Span> {
    for _ in 0..64 {
        let placement = Placement::choose(size, sys::random())?;
        let whole = placement.with_guards();
        // SAFETY: without MAP_FIXED nothing is replaced.
        let start = unsafe { map_inaccessible(whole, 0) }.ok()?;
        if start == whole.start {
            return Some(placement.usable);
        }
        // The address was taken, so the kernel chose another.
        // SAFETY: nobody knows of that mapping.
        let _ = unsafe { sys::call(libc::SYS_munmap, [start, whole.len()]) };
    }
    None
}

/// # Safety
/// With `MAP_FIXED`, nothing may use `span` any more.
unsafe fn map_inaccessible(span: Span, flags: c_int) -> Outcome {
    let flags = (INACCESSIBLE | flags) as usize;
    // SAFETY: the caller's promise. The advice discards nothing.
    unsafe {
        let start = sys::call(libc::SYS_mmap, [span.start, span.len(), 0, flags, !0, 0])?;
        let _ = sys::advise(Span::sized(start, span.len()), libc::MADV_DONTDUMP);
        Ok(start)
    }
}

impl Class {
    pub fn bounds(self) -> Span {
        match self {
            Self::Safe => *SAFE_SPACE,
            Self::Unsafe => region(),
        }
    }

    fn free_ranges(self) -> &'static RangeSet<{ 1 << 15 }> {
        static FREE: [RangeSet<{ 1 << 15 }>; 2] = [const { RangeSet::new() }; 2];
        &FREE[self as usize]
    }

    fn add_free(self, span: Span, _: &Locked) {
        // When the table is full the addresses are lost, but not their memory.
        let _ = self.free_ranges().insert(span);
    }

    /// Keeps free addresses from ever being allocated.
    pub fn withhold(self, span: Span, _: &Locked) {
        if self.free_ranges().remove(span).is_err() {
            fatal!("cannot set {:#x} aside", span.start);
        }
    }

    /// Takes addresses, which stay inaccessible until they are committed.
    pub fn allocate(self, size: usize, align: usize, _: &Locked) -> Option<Span> {
        let take = |floor| self.free_ranges().take(size, align, floor);
        take(ORIGINS[self as usize]).or_else(|| take(0))
    }

    /// # Safety
    /// The caller must have allocated `span`.
    pub unsafe fn commit(self, span: Span, protection: c_int) -> Outcome {
        // SAFETY: the pages are the caller's, and the advice discards nothing.
        unsafe {
            let _ = sys::advise(span, libc::MADV_DODUMP);
            match self {
                Self::Safe => keys::protect_as_safe(span, protection),
                Self::Unsafe => sys::protect(span, protection),
            }
        }
    }

    /// Returns the memory to the system and keeps the addresses.
    ///
    /// # Safety
    /// The caller must have allocated `span`, and be done with it.
    pub unsafe fn clear(self, span: Span) -> Outcome {
        if !self.bounds().covers(span) {
            fatal!("{:#x} was released into the wrong space", span.start);
        }
        // SAFETY: the caller's promise.
        unsafe { map_inaccessible(span, libc::MAP_FIXED) }
    }

    /// # Safety
    /// As for [`Class::clear`].
    pub unsafe fn release(self, span: Span, locked: &Locked) {
        // SAFETY: the caller's promise.
        if unsafe { self.clear(span) }.is_ok() {
            self.add_free(span, locked);
        }
    }
}
