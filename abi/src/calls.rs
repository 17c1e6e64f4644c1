//! How a checked call knows its target.
//!
//! Two 32-bit *tags* precede each function whose address is taken. A checked call has a list of the
//! tags that it accepts, which ends with 0.

/// How far before the function the tag of its signature lies.
pub const SIGNATURE_TAG_DISTANCE: usize = 4;
/// The same for the tag that is [`C_TAG`] if the function has a C ABI, and otherwise 0.
pub const ABI_TAG_DISTANCE: usize = 8;

/// C casts function pointers freely, so a call with a C ABI accepts any function that has one.
pub const C_TAG: u32 = 0xc3a5_d9b1;
