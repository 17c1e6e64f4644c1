//! What the runtime knows and says about the foreign code in the process.

pub mod allocator;
mod collector;
pub mod dynamic;
pub mod keyless;
pub mod library;
mod scan;
pub mod tables;

use crate::gate::CONFINED_TEXT;
use crate::report::Site;
use crate::sys::{self, section};
use crate::{gate, hooks, keys};
use core::ffi::c_char;

/// A call that the program makes through the gate.
#[repr(C)]
struct GatedTarget {
    /// 0 stands for calls through pointers.
    address: usize,
    /// The name by which statically linked code is reported and accepted.
    name: *const c_char,
    stub: usize,
    site: &'static Site,
}

/// The pass lists confined C too, as only the linker can tell it from other foreign code.
fn gated_targets() -> impl Iterator<Item = &'static GatedTarget> {
    // SAFETY: the gate pass gives the section this format.
    let all: &[GatedTarget] = unsafe { sys::entries(section!("stockade_gated")) };
    all.iter().filter(|it| !CONFINED_TEXT.contains(it.address))
}

pub fn is_called() -> bool {
    gated_targets().next().is_some()
}

/// The call that entered the foreign code which is running with this stack pointer.
pub fn calling_site(stack_pointer: usize) -> Option<&'static Site> {
    site_of(gate::active_stub(stack_pointer)?)
}

fn site_of(stub: usize) -> Option<&'static Site> {
    Some(gated_targets().find(|it| it.stub == stub)?.site)
}

/// Looks at the libraries that the program was started with.
pub fn vet_libraries() {
    vet_new_libraries();
    collector::refuse_in_executable();
    keyless::refuse_if_required();
    // Other programs are spared the copies of libc's pages until they open a library.
    let mut looks_up = is_called();
    library::for_each(&mut |it| looks_up |= !it.path.is_empty() && !it.is_system());
    if looks_up {
        hooks::symbols::redirect();
    }
}

pub fn vet_new_libraries() {
    tables::survey();
    scan::new_libraries();
}

/// Leaves a thread with the rights that constructors, destructors and foreign threads should have.
///
/// # Safety
/// The thread must not be on a safe stack.
pub unsafe fn drop_rights() {
    if !allocator::is_foreign() {
        // SAFETY: the caller's promise.
        unsafe { keys::close() };
    }
}
