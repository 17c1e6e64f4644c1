//! The values that the `stockade` crate and the runtime exchange about a domain.

use core::ffi::c_int;

/// A bit for each system call.
pub type SystemCallSet = [u64; 8];

/// The results of `domain_key` that are not keys.
pub const NO_KEYS: c_int = 0;
pub const OUT_OF_KEYS: c_int = -1;

/// The bits in the result of `domain_resume`.
pub const FAULTED: u32 = 1;
pub const HAD_EFFECTS: u32 = 2;

/// The `ioctl`s that `domain_baton_request` makes.
pub const NOTIF_RECV: usize = 0xc050_2100;
pub const NOTIF_SEND: usize = 0xc018_2101;
pub const NOTIF_SET_FLAGS: usize = 0x4008_2104;
