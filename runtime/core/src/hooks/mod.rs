//! The functions of libc that the executable replaces. `abi/libc` marks them for the build.
//!
//! A plain libc name serves untrusted callers. Trusted code is compiled to call the `__stockade_`
//! version, where there is one.

mod contexts;
mod cookies;
mod credentials;
pub mod destructors;
mod endings;
mod files;
mod jumps;
mod kernel;
pub mod libraries;
mod limits;
mod loader;
mod locking;
mod mapping;
pub mod next;
pub mod pthread;
pub mod signals;
mod symbols;
