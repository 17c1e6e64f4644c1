//! What is particular to the build for libraries: it comes and goes in a running process.

use super::{Constructor, begin};
use crate::gates::targets;
use crate::memory::heap::{self, Block, Heap};
use crate::memory::reservation;
use crate::memory::space::{self, SAFE_SPACE};
use crate::system::layout::Placement;
use crate::system::library::CodeAddress;
use crate::system::lock::lock;
use crate::system::policy::POLICY;
use crate::system::print::{c_text, refuse_to_run, say};
use crate::system::sys::{self, is_defined};
use crate::threads;
use core::ffi::{c_char, c_int};
use stockade_abi::symbol;

pub use crate::memory::heap::{ArenaHeap, HeldHeap, IndexedHeap, ProtectedHeap};
pub use crate::memory::hosted::heap::{SafeHeap, UnsafeHeap};

#[unsafe(export_name = symbol!(runtime_library))]
static SELECTOR: () = ();

// With this priority they are the first and the last of the library's.
#[used]
#[unsafe(link_section = ".init_array.00000")]
static START: Constructor = start;
#[used]
#[unsafe(link_section = ".fini_array.00000")]
static STOP: extern "C" fn() = stop;

unsafe extern "C" fn start(_: c_int, _: *const *const c_char, environment: *const *const c_char) {
    // SAFETY: the loader calls this once, before anything can call into the library.
    let startup = unsafe { begin(environment) };
    if POLICY.require_keys && targets::is_called() {
        say!(
            "error: STOCKADE_FFI=require is set, but a library cannot confine the foreign code that it calls"
        );
        refuse_to_run();
    }
    threads::start();
    heap::start();
    startup.seal();
}

/// At `exit`, other threads may still be in the library, so everything stays.
extern "C" fn stop() {
    if !is_called_by_dlclose() {
        return;
    }
    crate::system::thread_keys::delete_all();
    if is_defined!(symbol!(lends_own_blocks)) {
        return reservation::give_up(&lock());
    }
    for usable in [space::entitled_range(), *SAFE_SPACE] {
        // SAFETY: the host was given no pointer into the spaces, and our code is about to go.
        let _ = unsafe { sys::unmap(Placement { usable }.with_guards()) };
    }
}

fn is_called_by_dlclose() -> bool {
    let mut frames = [0usize; 16];
    // SAFETY: the length is the array's.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr().cast(), frames.len() as c_int) };
    let mut callers = frames
        .iter()
        .take(count as usize)
        .filter_map(|&at| CodeAddress(at).lookup());
    // SAFETY: the loader gives null or a C string.
    callers.any(|it| unsafe { c_text(it.dli_sname) } == Some("dlclose"))
}

#[unsafe(export_name = symbol!(safe_malloc))]
extern "C" fn safe_malloc(size: usize) -> Block {
    SafeHeap::allocate(size)
}

#[unsafe(export_name = symbol!(free))]
unsafe extern "C" fn free(block: Block) {
    // SAFETY: the caller is trusted, or has checked the address.
    unsafe { heap::free_any::<SafeHeap, HeldHeap, UnsafeHeap>(block) }
}
