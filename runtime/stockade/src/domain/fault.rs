//! Why a sandboxed call did not return.

pub use crate::abi::fault::FaultKind;
use crate::abi::fault::Report;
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

impl FaultKind {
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

    pub(super) fn reported(report: &Report) -> Self {
        let text: Vec<u8> = report.text().collect();
        // The text is likely to be logged, so it may not drive a terminal.
        let text = String::from_utf8_lossy(&text).replace(char::is_control, " ");
        Self::new(report.kind(), text)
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
