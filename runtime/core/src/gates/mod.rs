//! The gates between confined code on the safe stack and foreign code on the native one.
//!
//! A stub from the gate pass jumps here with the target in `r10` and the size of the stack
//! arguments in `r11`. Every argument register is passed on, so one gate serves all signatures.
//! Code on any other stack, such as a signal handler or a coroutine, changes its rights and stays
//! where it is.
//!
//! The gates of a library confine nothing: see `hosted`.

#[macro_use]
mod assembly;
pub mod targets;

#[cfg(not(feature = "library"))]
mod forward;
#[cfg(feature = "library")]
mod hosted;
#[cfg(not(feature = "library"))]
pub mod keyless;
#[cfg(not(feature = "library"))]
mod lean;
#[cfg(not(feature = "library"))]
mod owned;
#[cfg(not(feature = "library"))]
mod reverse;
#[cfg(not(feature = "library"))]
pub mod scan;
#[cfg(not(feature = "library"))]
mod unwind;
#[cfg(not(feature = "library"))]
pub(crate) use assembly::close_key;
#[cfg(feature = "library")]
pub use hosted::*;
#[cfg(not(feature = "library"))]
pub use owned::*;
