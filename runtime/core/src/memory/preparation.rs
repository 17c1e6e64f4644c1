//! The part of start-up that the heaps need. A library may call `malloc` before the rest has run.

use super::{blocks, image, mappings, mimalloc, segue, space};
use crate::system::policy::{POLICY, Policy};
use crate::system::print::c_text;
use crate::system::sealed::{Startup, sealed};
use crate::system::{executable, keys, lock};
use core::ffi::c_char;
use stockade_abi::symbol;

sealed! {
    pub static PREPARED: bool = false;
}

/// Reserves the address space. Whatever the heaps can reach calls this first. It does not allocate,
/// and needs no constructor to have run.
#[inline]
pub fn prepare() {
    if !*PREPARED {
        prepare_once();
    }
}

#[cold]
fn prepare_once() {
    unsafe extern "C" {
        #[link_name = symbol!(policy)]
        static STAMP: c_char;
    }
    // SAFETY: start-up calls this before it seals, and before any thread can be created.
    let startup = unsafe { Startup::new() };
    PREPARED.set(true, &startup);
    // SAFETY: the passes define the policy as a constant C string.
    let text = unsafe { c_text(&raw const STAMP) };
    POLICY.set(Policy::parse(text.unwrap_or("")), &startup);
    keys::allocate(&startup);
    space::reserve(&startup);
    mimalloc::prepare(&startup);
    mappings::set_aside(&startup);
    blocks::map_tables(&startup);
    segue::prepare_region();
    executable::locate(&startup);
    image::survey(&startup);
    // Handlers that prepare for a fork run last to first, and the heaps take our lock inside theirs.
    // SAFETY: the handlers take no arguments and live as long as the process.
    unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork)) };
}

extern "C" fn before_fork() {
    lock::hold_for_fork();
}

extern "C" fn after_fork() {
    drop(lock::resume_after_fork());
}
