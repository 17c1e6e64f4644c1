//! Refuses Boehm's collector. It looks for pointers on one stack for each thread and in writable
//! segments, so it would free objects that the program still uses.

use crate::system::executable::IMAGE;
use crate::system::library::{Library, file_name};
use crate::system::print::{refuse_to_run, say};

/// A collector is known by having both of these functions.
pub fn refuse_in(library: &Library) {
    let dynamic = library.dynamic();
    if dynamic.defines(b"GC_init") && dynamic.defines(b"GC_gcollect") {
        refuse(file_name(library.path));
    }
}

/// The executable does not export what is linked into it, so the linker has to tell.
pub fn refuse_in_executable() {
    unsafe extern "C" {
        #[linkage = "extern_weak"]
        static GC_init: *const u8;
        #[linkage = "extern_weak"]
        static GC_gcollect: *const u8;
    }
    // SAFETY: each is null or the function's address.
    let functions = unsafe { [GC_init, GC_gcollect] };
    if functions.iter().all(|&it| IMAGE.contains(it as usize)) {
        refuse("the executable");
    }
}

fn refuse(holder: &str) -> ! {
    say!(
        "error: {holder} contains Boehm's garbage collector (libgc), which cannot run in an \
         isolated program: it does not scan the stacks and statics where Stockade keeps \
         pointers, and would free live objects"
    );
    refuse_to_run()
}
