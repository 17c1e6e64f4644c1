//! Each thread has four stacks.
//!
//! | Stack | Where | Holds |
//! |---|---|---|
//! | native | where the kernel or libc put it | the frames of foreign code |
//! | safe | the safe space | the frames of Rust and of confined C |
//! | [`mirror`] | the unsafe region | their locals that untrusted code may write |
//! | signal | the unsafe region | signals as they arrive, before they move to their handler's stack |
//!
//! The stack pointer alone says what kind of code is running, so the gates keep no flag that a
//! signal or a `longjmp` could leave stale.
//!
//! A library has only the mirrors: see `hosted`.

pub mod mirror;

#[cfg(feature = "library")]
mod hosted;
#[cfg(not(feature = "library"))]
mod owned;
#[cfg(not(feature = "library"))]
pub mod pool;
#[cfg(not(feature = "library"))]
mod stacks;
#[cfg(feature = "library")]
pub use hosted::*;
#[cfg(not(feature = "library"))]
pub use owned::*;
#[cfg(not(feature = "library"))]
pub use stacks::Growth;
