//! The start of an executable, before any library's constructor runs.

use super::{Constructor, begin, build};
use crate::memory::{foreign_allocator, heap};
use crate::{hooks, threads};
use core::ffi::{c_char, c_int};

#[used]
#[unsafe(link_section = ".preinit_array")]
static START: Constructor = start;

unsafe extern "C" fn start(_: c_int, _: *const *const c_char, environment: *const *const c_char) {
    // SAFETY: the loader calls this once, before any code that could start a thread.
    let startup = unsafe { begin(environment) };
    build::install(&startup);
    hooks::next::resolve(&startup);
    threads::start_main(&startup);
    heap::start();
    hooks::signals::fault::install();
    startup.seal();
    hooks::libraries::vet_initial();
    // SAFETY: this is the native stack.
    unsafe { foreign_allocator::drop_rights() };
}
