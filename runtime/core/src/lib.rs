//! The runtime that is linked into every isolated executable and library. Each layer uses only those below it.
//!
//! ```text
//! startup   runs before any constructor, and binds `malloc` to the heaps
//! domains   domains and vaults, only in the programs that use them
//! hooks     the functions of libc that the executable replaces, and signals
//! checks    what compiled code asks before it, libc or the kernel writes
//! gates     calls between confined and foreign code
//! threads   each thread's stacks, and their mirrors
//! memory    the address space, the two heaps, and who may write what
//! system    system calls, keys, the loader, sealed state and reports
//! ```

#![no_std]
#![feature(c_variadic, linkage, thread_local)]
// The lower layers keep what they offer to `domains`.
#![cfg_attr(not(feature = "domains"), allow(dead_code))]
// They also keep what only an executable needs.
#![cfg_attr(feature = "library", allow(unused_imports, unused_macros))]

mod checks;
#[cfg(feature = "domains")]
mod domains;
mod gates;
mod hooks;
mod memory;
mod startup;
mod system;
mod threads;
