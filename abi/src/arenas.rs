//! The arenas into which the unsafe region is divided. A pointer's arena follows from its address,
//! so any placement of an object is valid, and a poor one only protects less.

use crate::stamp::Confinement;

enumeration! {
    /// Its number is its position in the region. All but the first come in pairs: one arena for
    /// objects that may hold pointers, then one for plain data.
    pub enum Arena {
        /// `malloc`, domains and vaults. In a region that is not divided, everything.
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
        /// Where reads are confined: what untrusted code indexes, and does not write.
        Indexed = "indexed",
        IndexedData = "indexed-data",
    }
}

impl Arena {
    pub const fn has_heap(self) -> bool {
        !matches!(self, Self::Locals | Self::LocalsData)
    }
}

/// An object with a smaller alignment than this counts as plain data.
pub const POINTER_ALIGNMENT: usize = 8;
/// No less address space than this lies unused between two arenas.
pub const GAP: usize = 64 << 30;
/// How many arenas a divided region has room for. Its size must be a power of two.
pub const SLOTS: usize = 16;
/// With larger arenas, the region and the held space would not fit in the address space.
pub const LARGEST_ARENA: usize = 512 << 30;

/// How a policy divides the region. Each arena lies in the middle of a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Division {
    /// What `memory.region-size` says.
    pub arena_size: usize,
    pub slot_size: usize,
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
        }
    }

    pub const fn has_arenas(self) -> bool {
        self.slot_size > self.arena_size
    }

    pub const fn region_size(self) -> usize {
        match self.has_arenas() {
            true => SLOTS * self.slot_size,
            false => self.slot_size,
        }
    }

    /// The unused part at each end of a slot.
    pub const fn margin(self) -> usize {
        (self.slot_size - self.arena_size) / 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Enumeration;

    #[test]
    fn arenas_of_any_size_keep_the_gap() {
        for bits in 28..=LARGEST_ARENA.ilog2() {
            let division = Division::new(1 << bits, Confinement::Check);
            assert!(2 * division.margin() >= GAP);
            assert!(division.region_size().is_power_of_two());
            assert!(division.region_size() >= Arena::ALL.len() * division.slot_size);
        }
    }

    #[test]
    fn a_region_that_cannot_be_divided_is_one_arena() {
        for (size, form) in [(4 << 30, Confinement::Segue), (1 << 40, Confinement::Mask)] {
            let division = Division::new(size, form);
            assert!(!division.has_arenas());
            assert_eq!((division.region_size(), division.margin()), (size, 0));
        }
    }
}
