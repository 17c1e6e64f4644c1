//! The arenas into which the unsafe region is divided. A pointer's arena follows from its address,
//! so any placement of an object is valid, and a poor one only protects less.

use crate::stamp::Confinement;
use crate::{Class, Enumeration};

enumeration! {
    /// The number of an unsafe one is its position in the region. All of those but the first come in
    /// pairs: one arena for objects that may hold pointers, then one for plain data.
    pub enum Arena {
        /// `malloc`, domains and vaults. In a region that is not divided, everything. In a library,
        /// its heap is that of the host.
        C = "c",
        Locals = "locals",
        LocalsData = "locals-data",
        Workspace = "workspace",
        WorkspaceData = "workspace-data",
        /// Each dependency belongs to this pair or one of the next two.
        Crates1 = "crates-1",
        Crates1Data = "crates-1-data",
        Crates2 = "crates-2",
        Crates2Data = "crates-2-data",
        Crates3 = "crates-3",
        Crates3Data = "crates-3-data",
        /// Held: what untrusted code indexes, and does not write.
        Indexed = "indexed",
        /// Held: what `Protected` values own.
        Protected = "protected",
    }
}

impl Arena {
    pub const fn class(self) -> Class {
        match self {
            Self::Indexed | Self::Protected => Class::Held,
            _ => Class::Unsafe,
        }
    }
}

/// An object with a smaller alignment than this counts as plain data.
pub const POINTER_ALIGNMENT: usize = 8;
/// No less address space than this lies unused between two arenas.
pub const GAP: usize = 64 << 30;
/// How many arenas a divided region has room for. Its size must be a power of two.
pub const SLOTS: usize = 16;
/// A process may load many libraries, so the dependencies of each share one pair.
const SLOTS_OF_LIBRARY: usize = 8;
/// With larger arenas, the region and the held space would not fit in the address space.
pub const LARGEST_ARENA: usize = 512 << 30;

/// How a policy divides the region. Each arena lies in the middle of a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Division {
    /// What `memory.region-size` says.
    pub arena_size: usize,
    pub slot_size: usize,
    slots: usize,
}

impl Division {
    pub const fn new(arena_size: usize, confinement: Confinement) -> Self {
        let slot_size = match confinement {
            // An offset from %gs has 32 bits.
            Confinement::Segue => arena_size,
            _ if arena_size > LARGEST_ARENA => arena_size,
            _ if arena_size < GAP => 2 * GAP,
            _ => 2 * arena_size,
        };
        Self {
            arena_size,
            slot_size,
            slots: if slot_size > arena_size { SLOTS } else { 1 },
        }
    }

    pub const fn for_library(mut self) -> Self {
        if self.has_arenas() {
            self.slots = SLOTS_OF_LIBRARY;
        }
        self
    }

    /// The unsafe arenas that have room in the region.
    pub fn arenas(self) -> &'static [Arena] {
        let whole_pairs = (self.slots - 1) / 2;
        &Arena::ALL[..(1 + 2 * whole_pairs).min(Arena::Indexed as usize)]
    }

    pub const fn has_arenas(self) -> bool {
        self.slot_size > self.arena_size
    }

    pub const fn region_size(self) -> usize {
        self.slots * self.slot_size
    }

    /// The unused part at each end of a slot.
    pub const fn margin(self) -> usize {
        (self.slot_size - self.arena_size) / 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arenas_of_any_size_keep_the_gap() {
        for bits in 28..=LARGEST_ARENA.ilog2() {
            let division = Division::new(1 << bits, Confinement::Check);
            assert!(2 * division.margin() >= GAP);
            assert!(division.region_size().is_power_of_two());
            assert_eq!(division.arenas().last(), Some(&Arena::Crates3Data));
        }
    }

    #[test]
    fn a_library_has_one_pair_for_its_dependencies() {
        let whole = Division::new(GAP, Confinement::Check);
        let library = whole.for_library();
        assert_eq!(library.arenas().last(), Some(&Arena::Crates1Data));
        assert_eq!(2 * library.region_size(), whole.region_size());
    }

    #[test]
    fn a_region_that_cannot_be_divided_is_one_arena() {
        for (size, form) in [(4 << 30, Confinement::Segue), (1 << 40, Confinement::Mask)] {
            let division = Division::new(size, form);
            assert_eq!(division.arenas(), [Arena::C]);
            assert_eq!((division.region_size(), division.margin()), (size, 0));
        }
    }
}
