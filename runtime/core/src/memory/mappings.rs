//! Steers the mappings of untrusted code into the unsafe region, where a write needs no cold path.
//!
//! The region's last slot is left unmapped, and the kernel is only given a hint. So such a mapping
//! behaves like any other, and one that ends up elsewhere is merely slower to write. The kernel puts
//! nothing there by itself, since the region lies far from where it looks.

use super::space::Space;
use super::{foreign_allocator, reservation};
use crate::system::layout::{MIB, PAGE};
use crate::system::lock::lock;
use crate::system::policy::POLICY;
use crate::system::ranges::Span;
use crate::system::sealed::{Startup, sealed};
use crate::system::{IS_HOSTED, keys, valgrind};
use core::ffi::c_int;
use stockade_abi::arenas::SLOTS;

const SPACE: Space = Space::arena(SLOTS - 1);
const HUGE_PAGE: usize = 2 * MIB;

sealed! {
    /// Empty where mappings are not steered.
    pub static BOUNDS: Span = Span::EMPTY;
}

/// A library's mappings may outlive its region, and a block of an allocator in C must not pass for
/// one of the unsafe heap.
pub fn set_aside(startup: &Startup) {
    let is_wanted = !IS_HOSTED && !foreign_allocator::is_foreign() && !valgrind::is_running();
    if is_wanted && POLICY.division.has_arenas() {
        let locked = lock();
        // SAFETY: no arena uses the slot.
        unsafe { reservation::leave(SPACE.bounds(), &locked) };
        SPACE.add_free(SPACE.bounds(), &locked);
        BOUNDS.set(SPACE.bounds(), startup);
    }
}

/// Addresses for a mapping whose caller has no wish of its own. They must be given to [`settle`].
pub fn propose(length: usize, protection: c_int, flags: c_int) -> Option<Span> {
    const PLACED_BY_KERNEL: c_int = libc::MAP_FIXED
        | libc::MAP_FIXED_NOREPLACE
        | libc::MAP_32BIT
        | libc::MAP_GROWSDOWN
        | libc::MAP_HUGETLB
        | libc::MAP_STACK;
    let is_data = protection & (libc::PROT_WRITE | libc::PROT_EXEC) == libc::PROT_WRITE;
    let size = length.checked_next_multiple_of(PAGE)?;
    let fits = (1..=BOUNDS.len() / 4).contains(&size);
    let align = if size < HUGE_PAGE { PAGE } else { HUGE_PAGE };
    let is_suitable = is_data && fits && flags & PLACED_BY_KERNEL == 0 && !keys::in_domain();
    is_suitable.then(|| SPACE.take_any(size, align, &lock()))?
}

/// Notes that `freed` is no longer mapped, and then that `taken` is.
pub fn settle(freed: Span, taken: Span) {
    let [freed, taken] = [freed, taken].map(|span| span.intersection(*BOUNDS));
    if freed != taken && !(freed.is_empty() && taken.is_empty()) && !keys::in_domain() {
        let locked = lock();
        SPACE.add_free(freed, &locked);
        SPACE.try_withhold(taken, &locked);
    }
}
