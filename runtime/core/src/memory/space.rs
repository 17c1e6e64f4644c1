//! The reserved ranges from which heaps and stacks take their pages. An address never changes its
//! class, since nothing else is ever mapped in them.
//!
//! The held space follows the unsafe region's upper guard. The two are the *suspect range*, so one
//! comparison checks a suspect pointer.

use super::{protection, reservation};
use crate::system::layout::{GIB, MIB, Placement};
use crate::system::lock::{Locked, lock};
use crate::system::policy::POLICY;
use crate::system::print::{fatal, refuse_to_run, say};
use crate::system::ranges::{RangeSet, Span};
use crate::system::sealed::{Startup, sealed};
use crate::system::sys::{self, Outcome};
use core::ffi::c_int;
use stockade_abi::Class;
use stockade_abi::layout::GUARD;
use stockade_abi::symbol;

sealed! {
    #[unsafe(export_name = symbol!(region_base))]
    pub static REGION_BASE: usize = 0;
    #[unsafe(export_name = symbol!(region_size))]
    pub static REGION_SIZE: usize = 0;
    #[unsafe(export_name = symbol!(suspect_range_size))]
    pub static SUSPECT_RANGE_SIZE: usize = 0;
    pub static SAFE_SPACE: Span = Span::EMPTY;
    /// The part of the region that is set aside for vaults, in a program that has any.
    pub static VAULT_SPACE: Span = Span::EMPTY;
    /// Where each space is filled from. A base that is aligned to its size has few random bits.
    static ORIGINS: [usize; 3] = [0; 3];
}

pub const LARGEST_SAFE_SPACE: usize = 2048 * GIB;
const SMALLEST_SAFE_SPACE: usize = 128 * MIB;
const USUAL_SUSPECT_RANGE: usize = 1024 * GIB;
const LARGEST_VAULT_SPACE: usize = 4 * GIB;

/// The range from which a class of memory takes its pages.
#[derive(Clone, Copy, PartialEq)]
pub struct Space(Class);

pub fn region() -> Span {
    Span::new(*REGION_BASE, *REGION_BASE + *REGION_SIZE)
}

pub fn suspect_range() -> Span {
    Span::sized(*REGION_BASE, *SUSPECT_RANGE_SIZE)
}

pub fn held() -> Span {
    Span::new(region().end + GUARD, suspect_range().end)
}

pub fn suspect_range_with_guards() -> Span {
    let usable = suspect_range();
    Placement { usable }.with_guards()
}

/// Whether `span` reaches into a space or its guards.
pub fn is_reserved(span: Span) -> bool {
    let spaces = [suspect_range(), *SAFE_SPACE].map(|usable| Placement { usable });
    spaces.iter().any(|it| it.with_guards().overlaps(span))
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
    let (size, locked) = (POLICY.region_size, lock());
    let halvings = |largest: usize, smallest: usize| {
        let sizes = (0..usize::BITS).map(move |count| largest >> count);
        sizes.take_while(move |&size| size >= smallest)
    };
    let range = halvings(USUAL_SUSPECT_RANGE.max(2 * size), 2 * size)
        .find_map(|whole| reservation::reserve(whole, size, &locked))
        .unwrap_or_else(|| cannot_reserve(size));
    REGION_BASE.set(range.start, startup);
    REGION_SIZE.set(size, startup);
    SUSPECT_RANGE_SIZE.set(range.len(), startup);

    let safe = halvings(LARGEST_SAFE_SPACE, SMALLEST_SAFE_SPACE)
        .find_map(|size| reservation::reserve(size, size, &locked));
    SAFE_SPACE.set(safe.unwrap_or_else(|| cannot_reserve(size)), startup);

    let spaces = [Space::SAFE, Space::HELD, Space::UNSAFE];
    let origin = |bounds: Span| bounds.start + sys::random() % (bounds.len() / 8);
    ORIGINS.set(spaces.map(|space| origin(space.bounds())), startup);
    for space in spaces {
        space.add_free(space.bounds(), &locked);
    }
}

/// Takes the vaults' part from the end of the region, which the heap reaches last.
pub fn set_vaults_aside(startup: &Startup) {
    let (size, _locked) = (LARGEST_VAULT_SPACE.min(region().len() / 16), lock());
    let floor = region().end - size - MIB;
    let vaults = Space::UNSAFE.free_ranges().take(size, MIB, floor);
    VAULT_SPACE.set(vaults.unwrap_or(Span::EMPTY), startup);
}

fn cannot_reserve(region_size: usize) -> ! {
    say!(
        "error: cannot reserve address space for the {} MiB unsafe region. \
         Rebuild with a smaller `region-size` in stockade.toml.",
        region_size / MIB
    );
    refuse_to_run()
}

impl Space {
    pub const SAFE: Self = Self(Class::Safe);
    pub const HELD: Self = Self(Class::Held);
    pub const UNSAFE: Self = Self(Class::Unsafe);

    /// Any address that is in no space counts as safe.
    #[inline(always)]
    pub fn of(address: usize) -> Self {
        match address.wrapping_sub(*REGION_BASE) {
            offset if offset >= *SUSPECT_RANGE_SIZE => Self::SAFE,
            offset if offset < *REGION_SIZE => Self::UNSAFE,
            _ => Self::HELD,
        }
    }

    pub fn bounds(self) -> Span {
        match self.0 {
            Class::Safe => *SAFE_SPACE,
            Class::Held => held(),
            Class::Unsafe => region(),
        }
    }

    fn free_ranges(self) -> &'static RangeSet<{ 1 << 15 }> {
        static FREE: [RangeSet<{ 1 << 15 }>; 3] = [const { RangeSet::new() }; 3];
        &FREE[self.0 as usize]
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
    pub fn allocate(self, size: usize, align: usize, locked: &Locked) -> Option<Span> {
        // The limit may have been set from outside, or without libc.
        reservation::follow_limit(locked);
        let take = |floor| self.free_ranges().take(size, align, floor);
        take(ORIGINS[self.0 as usize]).or_else(|| take(0))
    }

    /// # Safety
    /// The caller must have allocated `span`, and hold the lock.
    pub unsafe fn commit(self, span: Span, protection: c_int) -> Outcome {
        // SAFETY: the pages are the caller's, and the advice discards nothing.
        unsafe {
            match reservation::occupy(span) {
                Err(libc::EEXIST) => reservation::report_intruder(span),
                outcome => outcome?,
            }
            let _ = sys::advise(span, libc::MADV_DODUMP);
            match self.0 {
                Class::Safe | Class::Held => protection::protect_as_safe(span, protection),
                Class::Unsafe => sys::protect(span, protection),
            }
        }
    }

    /// Returns the memory to the system and keeps the addresses.
    ///
    /// # Safety
    /// The caller must have allocated `span`, be done with it, and hold the lock.
    pub unsafe fn clear(self, span: Span) -> Outcome {
        if !self.bounds().covers(span) {
            fatal!("{:#x} was released into the wrong space", span.start);
        }
        // SAFETY: the caller's promise.
        unsafe { reservation::vacate(span) }
    }

    /// # Safety
    /// As for [`Space::clear`].
    pub unsafe fn release(self, span: Span, locked: &Locked) {
        // SAFETY: the caller's promise.
        if unsafe { self.clear(span) }.is_ok() {
            self.add_free(span, locked);
        }
    }
}
