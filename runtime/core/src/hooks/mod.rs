//! The functions of libc that the executable replaces. `abi/libc` marks them for the build.
//!
//! A plain libc name serves untrusted callers. Trusted code is compiled to call the `__stockade_`
//! version, where there is one.

mod contexts;
mod cookies;
mod credentials;
mod direct;
mod diversion;
mod endings;
mod files;
mod jumps;
mod kernel;
mod limits;
mod loader;
mod malloc;
mod mapping;
pub mod next;
mod pthread;
pub mod signals;
pub mod symbols;
