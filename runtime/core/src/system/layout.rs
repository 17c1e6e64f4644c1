//! Chooses addresses for the reserved ranges, without mapping anything.

use super::ranges::Span;
use stockade_abi::layout::GUARD;

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;
pub const GIB: usize = 1 << 30;
pub const PAGE: usize = 4 * KIB;

/// The end of user space with four-level paging.
pub const ADDRESS_LIMIT: usize = 1 << 47;

/// Below are non-PIE executables with their `brk` heap, and `MAP_32BIT` mappings. Above are PIE
/// executables, libraries and the main stack.
const CANDIDATES: Span = Span::new(1 << 40, 0x5000 << 32);

/// How far the ranges keep from where the kernel puts mappings. That is among the candidates if the
/// stack is unlimited, or in the legacy layout.
pub const CLEARANCE: usize = 8192 * GIB;

/// A usable range between two guards.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub usable: Span,
}

impl Placement {
    /// Places `size` bytes, a power of two, at the multiple of `align` that `random` selects.
    pub fn choose(size: usize, align: usize, random: usize) -> Option<Self> {
        if !size.is_power_of_two() || align < GUARD {
            return None;
        }
        let first = (CANDIDATES.start + GUARD).div_ceil(align);
        let count = ((CANDIDATES.end - GUARD).checked_sub(size)? / align + 1).checked_sub(first)?;
        let base = (first + random.checked_rem(count)?) * align;
        Some(Self {
            usable: Span::sized(base, size),
        })
    }

    pub fn is_clear_of(self, address: usize) -> bool {
        let near = Span::new(address.saturating_sub(CLEARANCE), address + CLEARANCE);
        !near.overlaps(self.usable)
    }

    pub fn with_guards(self) -> Span {
        Span::new(self.usable.start - GUARD, self.usable.end + GUARD)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::seeded::Seeded;
    use std::collections::HashSet;

    #[test]
    fn every_placement_is_aligned_guarded_and_among_the_candidates() {
        let mut random = Seeded(1);
        for bits in 20..=45 {
            let edges = [0, 1, usize::MAX];
            for choice in (0..2000).map(|_| random.next()).chain(edges) {
                let placement = Placement::choose(1 << bits, 1 << bits, choice).unwrap();
                let (usable, whole) = (placement.usable, placement.with_guards());
                assert_eq!((usable.len(), usable.start % (1 << bits)), (1 << bits, 0));
                assert_eq!(usable.start - whole.start, GUARD);
                assert_eq!(whole.end - usable.end, GUARD);
                assert!(CANDIDATES.covers(whole));
            }
        }
    }

    #[test]
    fn the_default_region_has_over_a_thousand_bases() {
        let base = |choice| {
            Placement::choose(1024 * GIB, 64 * GIB, choice)
                .unwrap()
                .usable
                .start
        };
        assert!((0..5000).map(base).collect::<HashSet<_>>().len() > 1000);
    }

    #[test]
    fn impossible_sizes_have_no_placement() {
        for size in [0, PAGE, 3 * GIB, 1 << 46, 1 << 63] {
            assert!(Placement::choose(size, size, 7).is_none(), "{size:#x}");
        }
    }
}
