//! The unit tests of the lowest layer. The others replace parts of libc or need the two heaps, so
//! they are tested through isolated programs.

#![feature(thread_local)]
#![allow(dead_code, unused_imports, unused_macros)]

#[path = "../src/system/mod.rs"]
mod system;
