//! Why a sandboxed call did not return.

use serde::{Deserialize, Serialize};
use std::{error, fmt, io};

/// A sandboxed call failed. Its `&mut` arguments are unchanged, and if the function had started,
/// the instance that ran it has been discarded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    kind: FaultKind,
    domain: String,
    detail: String,
}

/// What went wrong in a [`Fault`].
// The runtime's reports use the same numbers, which tests/domains checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FaultKind {
    /// An access to memory that is not the domain's, or not there.
    StrayAccess = 1,
    StackOverflow,
    /// A call of `abort`, or a smashed stack canary.
    Abort,
    /// Any other fatal signal, such as an illegal instruction.
    Crash,
    /// A system call that is not on the domain's list.
    SystemCall,
    /// A call of `exit`.
    Exit,
    /// On a protection key, an attempt to change what belongs to the whole process: a static,
    /// libc's state, or the set of threads.
    SharedState,
    Panic,
    /// The arguments or results do not fit the domain's buffer.
    TooLarge,
    /// A value could not be serialised, or what came back is not a value of its type.
    InvalidValue,
    /// Every protection key is in use. [`Domain::discard`](crate::Domain::discard) frees one.
    OutOfKeys,
    /// A nested call would wait for a domain that is waiting for it.
    Deadlock,
    /// The domain could not be started.
    Unavailable,
    /// No fault: the function returned an error such as a `Box<dyn Error>`, of which only the
    /// message can cross. Its domain lives on, and its `&mut` arguments are updated.
    Returned,
}

impl FaultKind {
    /// The kinds that a guest may claim for its own end.
    pub(super) fn reported(number: u32) -> Option<Self> {
        use FaultKind::*;
        let by_runtime = [
            StrayAccess,
            StackOverflow,
            Abort,
            Crash,
            SystemCall,
            Exit,
            SharedState,
        ];
        let mut all = by_runtime
            .into_iter()
            .chain([Panic, TooLarge, InvalidValue, Unavailable]);
        all.find(|&kind| kind as u32 == number)
    }

    fn describe(self) -> &'static str {
        match self {
            Self::StrayAccess => "made a stray access",
            Self::StackOverflow => "overflowed its stack",
            Self::Abort => "aborted",
            Self::Crash => "crashed",
            Self::SystemCall => "made a system call that is not on its list",
            Self::Exit => "exited",
            Self::SharedState => "needs the process back end, as it changes the process's state",
            Self::Panic => "panicked",
            Self::TooLarge => "has too small a buffer",
            Self::InvalidValue => "exchanged an invalid value",
            Self::OutOfKeys => "cannot start, as all protection keys are in use",
            Self::Deadlock => "is waiting for this call's own caller",
            Self::Unavailable => "cannot start",
            Self::Returned => "returned an error",
        }
    }
}

impl Fault {
    pub(super) fn new(kind: FaultKind, detail: impl fmt::Display) -> Self {
        Self {
            kind,
            domain: String::new(),
            detail: detail.to_string(),
        }
    }

    pub(super) fn invalid(detail: impl fmt::Display) -> Self {
        Self::new(FaultKind::InvalidValue, detail)
    }

    pub(super) fn within(mut self, domain: &super::Domain) -> Self {
        domain.name.clone_into(&mut self.domain);
        self
    }

    pub fn kind(&self) -> FaultKind {
        self.kind
    }

    /// The name of the domain that was called.
    pub fn domain(&self) -> &str {
        &self.domain
    }

    /// An address, a panic's message or the like. It may be empty, and the domain wrote it.
    pub fn detail(&self) -> &str {
        &self.detail
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.kind == FaultKind::Returned {
            return f.write_str(&self.detail);
        }
        write!(f, "domain `{}` {}", self.domain, self.kind.describe())?;
        match self.detail.as_str() {
            "" => Ok(()),
            detail => write!(f, ": {detail}"),
        }
    }
}

impl error::Error for Fault {}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        Self::other(fault)
    }
}
