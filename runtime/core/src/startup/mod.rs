//! Sets the runtime up before any library's constructor runs, and ties the layers together.

mod malloc;
#[cfg(not(feature = "domains"))]
mod plain;
#[cfg(feature = "domains")]
mod with_domains;

#[cfg(not(feature = "domains"))]
use plain as build;
#[cfg(feature = "domains")]
use with_domains as build;

use crate::memory::preparation::prepare;
use crate::memory::space::{self, Space};
use crate::memory::{foreign_allocator, heap, image};
use crate::system::policy::POLICY;
use crate::system::print::{fatal, say};
use crate::system::sealed::Startup;
use crate::{checks, gates, hooks, threads};
use core::ffi::{CStr, c_char, c_int};
use stockade_abi::Enumeration;

#[used]
#[unsafe(link_section = ".preinit_array")]
static START: unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char) = start;

unsafe extern "C" fn start(_: c_int, _: *const *const c_char, environment: *const *const c_char) {
    prepare();
    // SAFETY: the loader calls this once, before any code that could start a thread.
    let startup = unsafe { Startup::new() };
    // libc has not set `environ` yet.
    // SAFETY: the loader passes an array of C strings that ends with null.
    let variables = (0..).map_while(|index| unsafe {
        let variable = *environment.add(index);
        (!variable.is_null()).then(|| CStr::from_ptr(variable).to_bytes())
    });
    let mut policy = *POLICY;
    for variable in variables {
        policy.tighten(variable);
        let topics = variable.strip_prefix(b"STOCKADE_LOG=").unwrap_or_default();
        if topics.split(|&byte| byte == b',').any(|t| t == b"layout") {
            log_layout();
        }
    }
    POLICY.set(policy, &startup);

    gates::select(&startup);
    checks::call::locate_libc(&startup);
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

fn log_layout() {
    for &arena in space::arenas() {
        let (span, name) = (Space::arena(arena as usize).bounds(), arena.name());
        say!(
            "unsafe region {:#x}-{:#x} (arena {name})",
            span.start,
            span.end
        );
    }
    for span in image::UNSAFE_STATICS.iter().filter(|span| !span.is_empty()) {
        say!("unsafe region {:#x}-{:#x} (statics)", span.start, span.end);
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    fatal!("the runtime {info}")
}
