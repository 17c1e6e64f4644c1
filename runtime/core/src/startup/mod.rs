//! Sets the runtime up before the program's code runs, and ties the layers together.

mod malloc;

#[cfg(feature = "library")]
mod hosted;
#[cfg(not(feature = "library"))]
mod libc_malloc;
#[cfg(not(any(feature = "domains", feature = "library")))]
mod plain;
#[cfg(not(feature = "library"))]
mod process;
#[cfg(feature = "domains")]
mod with_domains;
#[cfg(feature = "library")]
use hosted as build;
#[cfg(not(any(feature = "domains", feature = "library")))]
use plain as build;
#[cfg(feature = "domains")]
use with_domains as build;

use crate::memory::preparation::prepare;
use crate::memory::space::{self, Space};
use crate::memory::{image, mappings};
use crate::system::policy::POLICY;
use crate::system::print::{fatal, say};
use crate::system::sealed::Startup;
use crate::{checks, gates};
use core::ffi::{CStr, c_char, c_int};
use stockade_abi::Enumeration;

/// What the loader calls, with the program's arguments and its environment.
type Constructor = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char);

/// The steps that an executable and a library share.
///
/// # Safety
/// No other thread may be running the program's code yet. `environment` must be null, or an array
/// of C strings that ends with null.
unsafe fn begin(environment: *const *const c_char) -> Startup {
    prepare();
    // SAFETY: the caller's promise.
    let startup = unsafe { Startup::new() };
    // In an executable, libc has not set `environ` yet.
    // SAFETY: the caller's promise.
    let variables = (0..).map_while(|index| unsafe {
        let variable = *environment.as_ref().map(|_| environment.add(index))?;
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
    startup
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
    let statics = image::UNSAFE_STATICS.map(|span| (span, "statics"));
    let others = [(*mappings::BOUNDS, "mappings")].into_iter().chain(statics);
    for (span, name) in others.filter(|(span, _)| !span.is_empty()) {
        say!("unsafe region {:#x}-{:#x} ({name})", span.start, span.end);
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    fatal!("the runtime {info}")
}
