//! What is done about each library that enters the process.

use super::{next, symbols};
use crate::gates::{keyless, scan, targets};
use crate::memory::{collector, library_tables};
use crate::system::library;
use crate::system::print::{refuse_to_run, say};

/// Looks at the libraries that the program was started with.
pub fn vet_initial() {
    refuse_if_hooks_are_hidden();
    vet_new();
    collector::refuse_in_executable();
    keyless::refuse_if_required();
    // Other programs are spared the copies of libc's pages until they open a library.
    let mut looks_up = targets::is_called();
    library::for_each(&mut |it| looks_up |= !it.path.is_empty() && !it.is_system());
    if looks_up {
        symbols::redirect();
    }
}

pub fn vet_new() {
    library_tables::survey();
    scan::new_libraries(next::pkey_set());
}

/// libc and the other libraries would then use a heap, and start threads, that we know nothing of.
fn refuse_if_hooks_are_hidden() {
    library::for_each(&mut |it| {
        if it.path.is_empty() && !it.dynamic().defines(b"malloc") {
            say!(
                "error: this executable does not export `malloc`, so libraries would bypass the \
                 runtime: link it without `--exclude-libs=ALL` or a version script that hides it"
            );
            refuse_to_run();
        }
    });
}
