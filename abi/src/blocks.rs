//! The table from which compiled code learns the bounds of the heap block at an address.
//!
//! A heap gives out its blocks from *pages*: runs of 64 KiB slices whose blocks have one size. Each
//! slice has an [`Entry`]. One for every possible slice would take 32 GiB of addresses, so slices
//! that lie a multiple of that apart share an entry. If two of them are in use, it is
//! [`Entry::CONTESTED`].
//!
//! So a range that its entry admits does fit. For any other, compiled code asks the runtime.

/// The low bits of an address, which choose a byte in a slice.
pub const SLICE_BITS: usize = 16;
pub const ENTRIES: usize = 1 << 19;
pub const TABLE_SIZE: usize = ENTRIES * size_of::<Entry>();

/// A copy of a constant length up to this is not tested, like any access to a value of that size.
/// Vectorised routines read that far past an end on purpose.
pub const LONGEST_UNTESTED: usize = 64;

/// Turns an address into its position in its block, as a fraction of 2^64. That takes no division.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Entry {
    /// The fraction that one byte is. With 0, every range fits.
    pub scale: usize,
    pub bias: usize,
}

impl Entry {
    /// Admits single bytes only.
    pub const CONTESTED: Self = Self {
        scale: usize::MAX,
        bias: 0,
    };

    /// For blocks of `size` bytes that follow each other from `start`.
    pub const fn new(start: usize, size: usize) -> Self {
        // Rounding up is exact below 4 GiB. Beyond that it would refuse a block's last bytes.
        let scale = usize::MAX / size + (size >> 32 == 0) as usize;
        let bias = start.wrapping_mul(scale).wrapping_neg();
        Self { scale, bias }
    }

    /// Whether the range ends in the block in which it starts. The passes emit the same test.
    pub fn admits(self, address: usize, length: usize) -> bool {
        let position = address.wrapping_mul(self.scale).wrapping_add(self.bias);
        let rest = length.saturating_sub(1).checked_mul(self.scale);
        rest.and_then(|rest| rest.checked_add(position)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::Entry;

    const START: usize = 0x7abc_def0_0040;

    #[test]
    fn a_range_may_reach_the_last_byte_of_its_block_and_no_further() {
        let sizes = (8..=4096).step_by(8).chain([5120, 458_752, 3 << 30]);
        for size in sizes {
            let (entry, last) = (Entry::new(START, size), (4 << 20) / size);
            for block in [0, 1.min(last), last] {
                for offset in [0, 1, size / 2, size - 1] {
                    let address = START + block * size + offset;
                    assert!(entry.admits(address, 0));
                    assert!(entry.admits(address, size - offset), "{size} {offset}");
                    assert!(!entry.admits(address, size - offset + 1), "{size} {offset}");
                    assert!(!entry.admits(address, usize::MAX));
                }
            }
        }
    }

    #[test]
    fn a_huge_block_is_whole_and_its_end_is_known_to_within_a_page() {
        for size in [1 << 32, (10 << 30) + 65536, 200 << 30] {
            let entry = Entry::new(START, size);
            assert!(entry.admits(START, size) && entry.admits(START + size - 1, 1));
            assert!(!entry.admits(START, size + 4096));
        }
    }

    #[test]
    fn a_contested_entry_admits_no_range_that_could_leave_a_block() {
        for length in [2, 3, 64, 1 << 40, usize::MAX] {
            assert!(!Entry::CONTESTED.admits(START, length));
        }
    }

    #[test]
    fn memory_of_no_heap_admits_everything() {
        assert!(Entry::default().admits(START, usize::MAX));
    }
}
