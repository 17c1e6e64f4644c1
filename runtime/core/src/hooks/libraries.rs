//! What is done about each library that enters the process.

use super::{next, symbols};
use crate::gates::{keyless, scan, targets};
use crate::memory::{collector, library_tables};
use crate::system::library;

/// Looks at the libraries that the program was started with.
pub fn vet_initial() {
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
