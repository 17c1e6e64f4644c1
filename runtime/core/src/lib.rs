//! The runtime that is linked into every isolated executable.
//!
//! ```text
//! safe space      safe heap | safe stacks | ...                 keyed, refused by checks
//! unsafe region   guard | unsafe heap | stack mirrors | ... | guard
//! executable      code, GOT | sealed state | safe statics (keyed) | unsafe statics | C's data
//! native stacks   the frames of foreign code, then thread-local storage
//! ```
//!
//! The runtime's own statics are safe statics, so code that may run on behalf of a foreign library
//! calls [`keys::open`] before it touches them. What must be readable without that is
//! [`sealed::Sealed`]. docs/internals.md lists the symbols that compiled code uses.

#![cfg_attr(not(test), no_std)]
#![cfg_attr(not(test), feature(c_variadic, linkage, thread_local))]
#![cfg_attr(test, allow(dead_code))]

mod instructions;
mod layout;
mod policy;
mod ranges;
#[cfg(test)]
mod seeded;

// These modules replace parts of libc, which would break the unit tests' own process.
#[cfg(not(test))]
mod backtrace;
#[cfg(not(test))]
mod check;
#[cfg(not(test))]
mod domain;
#[cfg(not(test))]
mod fault;
#[cfg(not(test))]
mod foreign;
#[cfg(not(test))]
mod gate;
#[cfg(not(test))]
mod hooks;
#[cfg(not(test))]
mod keys;
#[cfg(not(test))]
mod lock;
#[cfg(not(test))]
mod memory;
#[cfg(not(test))]
mod observe;
#[cfg(not(test))]
mod registers;
#[cfg(not(test))]
mod report;
#[cfg(not(test))]
mod sealed;
#[cfg(not(test))]
mod segue;
#[cfg(not(test))]
mod startup;
#[cfg(not(test))]
mod sys;
#[cfg(not(test))]
mod threads;
#[cfg(not(test))]
mod vault;
