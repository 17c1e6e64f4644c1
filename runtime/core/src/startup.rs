//! Sets the runtime up before any library's constructor runs.

use crate::memory::{heap, image, space};
use crate::policy::Policy;
use crate::report::{c_text, say};
use crate::sealed::{Startup, sealed};
use crate::{domain, fault, foreign, gate, hooks, keys, lock, segue, threads};
use core::ffi::{CStr, c_char, c_int};

sealed! {
    pub static POLICY: Policy = Policy::DEFAULT;
    pub static PREPARED: bool = false;
}

#[used]
#[unsafe(link_section = ".preinit_array")]
static START: unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char) = start;

/// Reserves the address space. A library may call `malloc` before [`start`], so whatever the heaps
/// can reach calls this first. It does not allocate, and needs no constructor to have run.
#[inline]
pub fn prepare() {
    if !*PREPARED {
        prepare_once();
    }
}

#[cold]
fn prepare_once() {
    unsafe extern "C" {
        static __stockade_policy: c_char;
    }
    // SAFETY: `start` calls this before it seals, and before any thread can be created.
    let startup = unsafe { Startup::new() };
    PREPARED.set(true, &startup);
    // SAFETY: the passes define the policy as a constant C string.
    let text = unsafe { c_text(&raw const __stockade_policy) };
    POLICY.set(Policy::parse(text.unwrap_or("")), &startup);
    keys::allocate(&startup);
    space::reserve(&startup);
    segue::prepare_region();
    image::survey(&startup);
    gate::select(&startup);
    hooks::signals::actions::find_restorer(&startup);
    // Handlers that prepare for a fork run last to first, and the heaps take our lock inside theirs.
    // SAFETY: the handlers take no arguments and live as long as the process.
    unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
}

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

    hooks::next::resolve(&startup);
    threads::start_main(&startup);
    heap::start();
    fault::install();
    startup.seal();
    foreign::vet_libraries();
    // SAFETY: this is the native stack.
    unsafe { foreign::drop_rights() };
}

fn log_layout() {
    let [data, bss] = *image::UNSAFE_STATICS;
    for span in [space::region(), data, bss] {
        if !span.is_empty() {
            say!("unsafe region {:#x}-{:#x}", span.start, span.end);
        }
    }
}

extern "C" fn before_fork() {
    lock::hold_for_fork();
}

extern "C" fn in_parent() {
    drop(lock::resume_after_fork());
}

extern "C" fn in_child() {
    domain::forget_preparation();
    threads::pool::forget_other_threads(&lock::resume_after_fork());
}
