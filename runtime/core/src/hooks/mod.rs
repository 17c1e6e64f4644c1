//! The functions of libc that the executable replaces. `abi/libc` marks them for the build.
//!
//! A plain libc name serves untrusted callers. Trusted code is compiled to call the `__stockade_`
//! version, where there is one.
//!
//! A library has only those that guard its memory, and hides them from its host.

mod kernel;
mod mapping;

#[cfg(not(feature = "library"))]
mod contexts;
#[cfg(not(feature = "library"))]
mod cookies;
#[cfg(not(feature = "library"))]
mod credentials;
#[cfg(not(feature = "library"))]
pub mod destructors;
#[cfg(not(feature = "library"))]
mod endings;
#[cfg(not(feature = "library"))]
mod files;
#[cfg(feature = "library")]
mod hosted;
#[cfg(not(feature = "library"))]
mod jumps;
#[cfg(not(feature = "library"))]
pub mod libraries;
#[cfg(not(feature = "library"))]
mod limits;
#[cfg(not(feature = "library"))]
mod loader;
#[cfg(not(feature = "library"))]
mod locking;
#[cfg(not(feature = "library"))]
pub mod next;
#[cfg(not(feature = "library"))]
pub mod pthread;
#[cfg(not(feature = "library"))]
pub mod signals;
#[cfg(not(feature = "library"))]
mod symbols;
