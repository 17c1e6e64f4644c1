//! The sizes on which the compiled checks and the runtime's address space must agree.

/// The inaccessible range on each side of the unsafe region. A check that has put an address in the
/// region also covers the writes within this distance of it, so soundness rests on the size.
pub const GUARD: usize = 1 << 20;

pub const DEFAULT_REGION_SIZE: usize = 64 << 30;
