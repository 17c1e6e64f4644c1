//! The facts on which Stockade's parts must agree. abi/README.md says how each part gets them.

#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]

#[macro_use]
mod tables;

pub mod arenas;
pub mod blocks;
pub mod calls;
pub mod checked_heaps;
pub mod domain;
pub mod fault;
pub mod heap;
mod kinds;
pub mod layout;
pub mod marks;
pub mod sections;
pub mod stamp;
pub mod symbols;

pub use kinds::{Access, Class, ENTITLED_ACCESS, Precondition, SUSPECT_ACCESS};
pub use tables::{Enumeration, Name};
