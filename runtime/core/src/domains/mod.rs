//! Domains and vaults, for the `stockade` crate.
//!
//! On a protection key, an instance of a domain is a coroutine with its own stacks and thread-locals,
//! in a part of the unsafe region that carries the key. While it runs, that key is the only one that
//! it can write. It can read key 0, and its Rust can read safe memory. So whatever it has done when it
//! faults, nothing outside it has changed, and it can be dropped without running any of its code.

mod baton;
mod calls;
mod diversion;
mod frame;
mod host;
mod instance;
mod locals;
mod report;
mod signals;
mod switch;
mod system_calls;
mod vault;

use crate::checks::scratch::{self, Heaps};
use crate::hooks::pthread;
use crate::hooks::signals::delivery;
use crate::memory::{heap, space};
use crate::system::guest;
use crate::system::sealed::Startup;
use crate::threads::pool;
use diversion::Divertible;

pub type SafeHeap = Divertible<heap::SafeHeap>;
pub type HeldHeap = Divertible<heap::HeldHeap>;
pub type IndexedHeap = Divertible<heap::IndexedHeap>;
pub type ProtectedHeap = Divertible<heap::ProtectedHeap>;
pub type UnsafeHeap = Divertible<heap::UnsafeHeap>;
pub type ArenaHeap<const ARENA: usize> = Divertible<heap::ArenaHeap<ARENA>>;

/// Everything by which the lower layers reach this one.
pub fn install(startup: &Startup) {
    space::set_vaults_aside(startup);
    guest::END.set(Some(report::end_guest), startup);
    pool::RESET_SIGNAL_STACK.set(Some(signals::release_stack), startup);
    scratch::HEAPS.set(Heaps::of::<SafeHeap, HeldHeap, UnsafeHeap>(), startup);
    delivery::INTERCEPTOR.set(Some(signals::interrupt_guest), startup);
    pthread::DROP_INHERITED_RIGHTS.set(Some(vault::close_all), startup);
    // SAFETY: the handler takes no arguments and lives as long as the process.
    unsafe { libc::pthread_atfork(None, None, Some(host::forget_preparation)) };
}
