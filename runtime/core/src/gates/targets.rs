//! The calls that the program makes through the gate, and the code that needs none.

use crate::system::ranges::Span;
use crate::system::report::Site;
use crate::system::sealed::sealed;
use crate::system::sys::{self, bounds};
use core::ffi::c_char;
use stockade_abi::section;

sealed! {
    /// Rust, and C whose writes are checked.
    pub static CONFINED_TEXT: Span = Span::EMPTY;
}

/// A call that the program makes through the gate.
#[repr(C)]
pub struct GatedTarget {
    /// 0 stands for calls through pointers.
    pub address: usize,
    /// The name by which statically linked code is reported and accepted.
    pub name: *const c_char,
    stub: usize,
    site: &'static Site,
}

/// The pass lists confined C too, as only the linker can tell it from other foreign code.
pub fn gated_targets() -> impl Iterator<Item = &'static GatedTarget> {
    // SAFETY: the gate pass gives the section this format.
    let all: &[GatedTarget] = unsafe { sys::entries(bounds!(section!(gated))) };
    all.iter().filter(|it| !CONFINED_TEXT.contains(it.address))
}

pub fn is_called() -> bool {
    gated_targets().next().is_some()
}

pub fn site_of(stub: usize) -> Option<&'static Site> {
    Some(gated_targets().find(|it| it.stub == stub)?.site)
}
