//! In a domain, what would end the program ends only the guest.

use super::sealed::sealed;
use core::fmt;

/// The numbers of the crate's `FaultKind`.
#[derive(Clone, Copy)]
pub enum Kind {
    StrayAccess = 1,
    StackOverflow,
    Abort,
    Crash,
    SystemCall,
    Exit,
    SharedState,
    Unavailable = 13,
}

sealed! {
    pub static END: Option<fn(Kind, fmt::Arguments)> = None;
}

/// Ends the guest that is running. Returns if there is none.
pub fn end(kind: Kind, detail: fmt::Arguments) {
    if let Some(end) = *END {
        end(kind, detail);
    }
}
