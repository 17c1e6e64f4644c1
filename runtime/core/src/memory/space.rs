//! The reserved ranges from which heaps and stacks take their pages. An address never changes its
//! class, since nothing else is ever mapped in them.
//!
//! The unsafe region is a row of slots, each with an arena in its middle and unused gaps at its ends.
//! Held memory follows the region's upper guard, in four *zones* with gaps of their own. The region
//! and all but the last zone are the *suspect range*, so one comparison checks a suspect pointer. The
//! last zone is for `Protected` values, and completes the *entitled range*.

use super::{protection, reservation};
use crate::system::layout::{GIB, MIB, Placement};
use crate::system::lock::{Locked, lock};
use crate::system::policy::POLICY;
use crate::system::print::{fatal, refuse_to_run, say};
use crate::system::ranges::{RangeSet, Span};
use crate::system::sealed::{Startup, sealed};
use crate::system::sys::{self, Outcome};
use crate::system::{IS_HOSTED, valgrind};
use core::ffi::c_int;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use stockade_abi::arenas::{Arena, SLOTS};
use stockade_abi::layout::GUARD;
use stockade_abi::{Class, symbol};

sealed! {
    #[unsafe(export_name = symbol!(region_base))]
    pub static REGION_BASE: usize = 0;
    #[unsafe(export_name = symbol!(region_size))]
    pub static REGION_SIZE: usize = 0;
    #[unsafe(export_name = symbol!(suspect_range_size))]
    pub static SUSPECT_RANGE_SIZE: usize = 0;
    #[unsafe(export_name = symbol!(entitled_range_size))]
    pub static ENTITLED_RANGE_SIZE: usize = 0;
    /// An offset from the region's base has its [`ZONES`] index above this many bits.
    pub static ZONE_BITS: u32 = 0;
    #[unsafe(export_name = symbol!(slot_size))]
    pub static SLOT_SIZE: usize = 0;
    pub static SLOT_BITS: u32 = 0;
    static SLOT_BASES: [usize; SLOTS] = [0; _];
    pub static SAFE_SPACE: Span = Span::EMPTY;
    /// The part of the region that is set aside for vaults, in a program that has any.
    pub static VAULT_SPACE: Span = Span::EMPTY;
    /// Where each space is filled from. A base that is aligned to its size has few random bits.
    static ORIGINS: [usize; SPACES] = [0; _];
}

/// A process may load many libraries.
pub const LARGEST_SAFE_SPACE: usize = if IS_HOSTED { 256 * GIB } else { 2048 * GIB };
const SMALLEST_SAFE_SPACE: usize = 128 * MIB;
const USUAL_ENTITLED_RANGE: usize = 1024 * GIB;
const LARGEST_VAULT_SPACE: usize = 4 * GIB;

const SPACES: usize = SLOTS + 5;

/// What each eighth of the entitled range holds beyond the region, which takes at most half of it.
pub const ZONES: [Space; 8] = {
    let mut all = [Space::HELD; _];
    (all[5], all[6], all[7]) = (Space::HELD_LOCALS, Space::INDEXED, Space::PROTECTED);
    all
};

/// The range from which an arena, or a class without arenas, takes its pages.
#[derive(Clone, Copy, PartialEq)]
pub struct Space(usize);

pub fn region() -> Span {
    Span::new(*REGION_BASE, *REGION_BASE + *REGION_SIZE)
}

pub fn entitled_range() -> Span {
    Span::sized(*REGION_BASE, *ENTITLED_RANGE_SIZE)
}

pub fn suspect_range() -> Span {
    Span::sized(*REGION_BASE, *SUSPECT_RANGE_SIZE)
}

pub fn slot(number: usize) -> Span {
    Span::sized(SLOT_BASES[number], *SLOT_SIZE)
}

/// What a suspect pointer may write there besides the region.
pub fn held() -> Span {
    Span::new(region().end + GUARD, suspect_range().end)
}

pub fn entitled_range_with_guards() -> Span {
    let usable = entitled_range();
    Placement { usable }.with_guards()
}

/// Whether `span` reaches into a space or its guards.
pub fn is_reserved(span: Span) -> bool {
    let spaces = [entitled_range(), *SAFE_SPACE].map(|usable| Placement { usable });
    spaces.iter().any(|it| it.with_guards().overlaps(span))
}

#[inline(always)]
pub fn in_region(address: usize) -> bool {
    address.wrapping_sub(*REGION_BASE) < *REGION_SIZE
}

/// Any address that is in no space counts as safe.
#[inline(always)]
pub fn class_of(address: usize) -> Class {
    match address.wrapping_sub(*REGION_BASE) {
        offset if offset >= *ENTITLED_RANGE_SIZE => Class::Safe,
        offset if offset < *REGION_SIZE => Class::Unsafe,
        _ => Class::Held,
    }
}

/// For an address in the region.
#[inline(always)]
pub fn slot_of(address: usize) -> usize {
    address.wrapping_sub(*REGION_BASE) >> *SLOT_BITS
}

/// For an address in held memory, its index in [`ZONES`].
#[inline(always)]
pub fn zone_of(address: usize) -> usize {
    (address.wrapping_sub(*REGION_BASE) >> *ZONE_BITS) % ZONES.len()
}

/// `None` outside the region, and in its gaps.
pub fn arena_of(address: usize) -> Option<Arena> {
    let arena = *arenas()
        .get(slot_of(address))
        .filter(|_| in_region(address))?;
    let bounds = Space::arena(arena as usize).bounds();
    bounds.contains(address).then_some(arena)
}

/// The arenas that the policy provides.
pub fn arenas() -> &'static [Arena] {
    POLICY.division.arenas()
}

/// The safe heap is never used as a stack, so any address in the safe space will do.
#[inline(always)]
pub fn on_safe_stack() -> bool {
    SAFE_SPACE.contains(sys::stack_pointer())
}

pub fn reserve(startup: &Startup) {
    let (division, locked) = (POLICY.division, lock());
    let size = division.region_size();
    // A mask keeps the low bits of an address, and a test of its arena looks at the high ones.
    let align = if POLICY.redirects {
        size
    } else {
        division.slot_size
    };
    let halvings = |largest: usize, smallest: usize| {
        let sizes = (0..usize::BITS).map(move |count| largest >> count);
        sizes.take_while(move |&size| size >= smallest)
    };
    let range = halvings(USUAL_ENTITLED_RANGE.max(2 * size), 2 * size)
        .find_map(|whole| reservation::reserve(whole, align, &locked))
        .or_else(|| {
            // Emulators such as valgrind cannot map this much, but let the program choose addresses.
            // For a library the cause may be that others have taken them.
            (!IS_HOSTED || valgrind::is_running()).then_some(())?;
            reservation::give_up(&locked);
            reservation::reserve(2 * size, align, &locked)
        })
        .unwrap_or_else(|| cannot_reserve(division.arena_size));
    REGION_BASE.set(range.start, startup);
    REGION_SIZE.set(size, startup);
    let zone_size = range.len() / ZONES.len();
    ENTITLED_RANGE_SIZE.set(range.len(), startup);
    SUSPECT_RANGE_SIZE.set(range.len() - zone_size, startup);
    ZONE_BITS.set(zone_size.ilog2(), startup);
    SLOT_SIZE.set(division.slot_size, startup);
    SLOT_BITS.set(division.slot_size.ilog2(), startup);
    let base = |slot| range.start + slot * division.slot_size % size;
    SLOT_BASES.set(core::array::from_fn(base), startup);

    let safe = halvings(LARGEST_SAFE_SPACE, SMALLEST_SAFE_SPACE)
        .find_map(|size| reservation::reserve(size, size, &locked));
    SAFE_SPACE.set(
        safe.unwrap_or_else(|| cannot_reserve(division.arena_size)),
        startup,
    );

    let origin = |bounds: Span| bounds.start + sys::random() % (bounds.len() / 8);
    ORIGINS.set(
        core::array::from_fn(|it| origin(Space(it).bounds())),
        startup,
    );
}

/// Takes the vaults' part from the end of C's arena, which the heap reaches last.
pub fn set_vaults_aside(startup: &Startup) {
    let (arena, _locked) = (Space::UNSAFE.bounds(), lock());
    let size = LARGEST_VAULT_SPACE.min(arena.len() / 16);
    let floor = arena.end - size - MIB;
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
    pub const SAFE: Self = Self(SLOTS);
    pub const HELD: Self = Self(SLOTS + 1);
    pub const HELD_LOCALS: Self = Self(SLOTS + 2);
    pub const INDEXED: Self = Self(SLOTS + 3);
    pub const PROTECTED: Self = Self(SLOTS + 4);
    /// For the unsafe memory that belongs to no other arena.
    pub const UNSAFE: Self = Self::arena(Arena::C as usize);
    pub const LOCALS: Self = Self::arena(Arena::Locals as usize);
    pub const LOCALS_DATA: Self = Self::arena(Arena::LocalsData as usize);

    pub const fn arena(number: usize) -> Self {
        Self(number % SLOTS)
    }

    pub fn of(address: usize) -> Self {
        match class_of(address) {
            Class::Safe => Self::SAFE,
            Class::Held => ZONES[zone_of(address)],
            Class::Unsafe => Self::arena(slot_of(address)),
        }
    }

    pub const fn class(self) -> Class {
        match self {
            Self::SAFE => Class::Safe,
            Self(..SLOTS) => Class::Unsafe,
            _ => Class::Held,
        }
    }

    pub fn bounds(self) -> Span {
        let division = POLICY.division;
        match self.class() {
            Class::Safe => *SAFE_SPACE,
            Class::Held => self.zone_bounds(),
            Class::Unsafe => {
                Span::sized(SLOT_BASES[self.0] + division.margin(), division.arena_size)
            }
        }
    }

    fn zone_bounds(self) -> Span {
        let size = 1 << *ZONE_BITS;
        let last = ZONES.iter().rposition(|&zone| zone == self).unwrap_or(0);
        let (zone, margin) = (Span::sized(*REGION_BASE + last * size, size), size / 8);
        match self {
            Self::HELD => Span::new(held().start, zone.end - margin),
            _ => Span::new(zone.start + margin, zone.end - margin),
        }
    }

    /// Whether `address` is in the space, or in unused addresses beside it.
    #[inline(always)]
    pub fn surrounds(self, address: usize) -> bool {
        match self.class() {
            Class::Unsafe => address.wrapping_sub(SLOT_BASES[self.0 % SLOTS]) < *SLOT_SIZE,
            Class::Held => class_of(address) == Class::Held && ZONES[zone_of(address)] == self,
            Class::Safe => class_of(address) == Class::Safe,
        }
    }

    /// In a region that is not divided, every arena is another name for the first.
    fn index(self) -> usize {
        match self.class() {
            Class::Unsafe if !POLICY.division.has_arenas() => Self::UNSAFE.0,
            _ => self.0,
        }
    }

    /// The caller holds the lock.
    fn free_ranges(self) -> &'static RangeSet<{ 1 << 15 }> {
        static FREE: [RangeSet<{ 1 << 15 }>; SPACES] = [const { RangeSet::new() }; _];
        /// A bit for each set that has been given its addresses. The others take no memory.
        static FILLED: AtomicUsize = AtomicUsize::new(0);
        let index = self.index();
        let exists = index < arenas().len() || index >= SLOTS;
        if exists && FILLED.fetch_or(1 << index, Relaxed) & 1 << index == 0 {
            let _ = FREE[index].insert(Self(index).bounds());
        }
        &FREE[index]
    }

    pub fn add_free(self, span: Span, _: &Locked) {
        // When the table is full the addresses are lost, but not their memory.
        let _ = self.free_ranges().insert(span);
    }

    /// Keeps free addresses from ever being allocated.
    pub fn withhold(self, span: Span, _: &Locked) {
        if self.free_ranges().remove(span).is_err() {
            fatal!("cannot set {:#x} aside", span.start);
        }
    }

    /// The same, for addresses that it would do no harm to allocate.
    pub fn try_withhold(self, span: Span, _: &Locked) {
        let _ = self.free_ranges().remove(span);
    }

    /// Takes addresses, which stay inaccessible until they are committed.
    pub fn allocate(self, size: usize, align: usize, locked: &Locked) -> Option<Span> {
        // The limit may have been set from outside, or without libc.
        reservation::follow_limit(locked);
        self.take_any(size, align, locked)
    }

    /// The same, for a caller that maps them by itself.
    pub fn take_any(self, size: usize, align: usize, _: &Locked) -> Option<Span> {
        let take = |floor| self.free_ranges().take(size, align, floor);
        take(ORIGINS[self.index()]).or_else(|| take(0))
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
            match self.class() {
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
