//! The runtime that is linked into every isolated executable. Each layer uses only those below it.
//!
//! ```text
//! startup   runs before any constructor, and binds `malloc` to the heaps
//! domains   domains and vaults
//! hooks     the functions of libc that the executable replaces, and signals
//! checks    what compiled code asks before it, libc or the kernel writes
//! gates     calls between confined and foreign code
//! threads   each thread's stacks, and their mirrors
//! memory    the address space, the two heaps, and who may write what
//! system    system calls, keys, the loader, sealed state and reports
//! ```

#![no_std]
#![feature(c_variadic, linkage, thread_local)]

mod checks;
mod domains;
mod gates;
mod hooks;
mod memory;
mod startup;
mod system;
mod threads;
