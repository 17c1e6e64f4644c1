//! In a domain, what would end the program ends only the guest.

use super::sealed::sealed;
use core::fmt;
use stockade_abi::fault::FaultKind;

sealed! {
    pub static END: Option<fn(FaultKind, fmt::Arguments)> = None;
}

/// Ends the guest that is running. Returns if there is none.
pub fn end(kind: FaultKind, detail: fmt::Arguments) {
    if let Some(end) = *END {
        end(kind, detail);
    }
}
