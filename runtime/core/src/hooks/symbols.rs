//! Points libc's own symbols at the hooks that hide them.
//!
//! A lookup can pass the executable by: with `RTLD_DEEPBIND`, `RTLD_NEXT` or libc's handle. It would
//! then find a `free` that cannot take what `strdup` gave out. Changing the symbols covers every
//! such lookup, whenever it is made, and leaves the order of the search as it is.

use crate::system::keys;
use crate::system::layout::PAGE;
use crate::system::library::{self, Library};
use crate::system::print::fatal;
use crate::system::sys::{self, bounds};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use stockade_abi::section;

const STT_FUNC: u8 = 2;

/// The loader's lock serialises all changes of this.
static IS_DONE: AtomicBool = AtomicBool::new(false);

pub fn redirect() {
    let _access = keys::open();
    library::for_each(&mut |executable| {
        if executable.path.is_empty() && !IS_DONE.swap(true, Relaxed) {
            library::for_each(&mut |library| {
                if library.stem() == "libc" {
                    redirect_in(library, executable);
                }
            });
        }
    });
}

fn redirect_in(libc: &Library, executable: &Library) {
    let (own, theirs) = (executable.dynamic(), libc.dynamic());
    let table = theirs.symbol_table();
    let pages = sys::pages(table.start / PAGE * PAGE, table.len() + table.start % PAGE);
    let protection = libc.protection_at(table.start);
    // SAFETY: no access is taken away. Where the system forbids this, lookups stay as they are.
    if unsafe { sys::protect(pages, protection | libc::PROT_WRITE) }.is_err() {
        return;
    }
    for export in own.symbols().iter().filter(|it| it.st_shndx != 0) {
        let (hook, name) = (executable.bias + export.st_value as usize, own.name(export));
        if !bounds!(section!(runtime_text)).contains(hook) || is_wrapped(name) {
            continue;
        }
        // The allocation functions have second names, which programs use to bypass a wrapper.
        let aliases = theirs.definitions(b"__libc_", name);
        let aliases = aliases.filter(|_| name.ends_with(b"alloc") || ALIASED.contains(&name));
        for symbol in theirs.definitions(b"", name).chain(aliases) {
            // SAFETY: the table is writable, and a lookup finds a whole word, old or new.
            unsafe {
                if (*symbol).st_info & 0xf == STT_FUNC {
                    (&raw mut (*symbol).st_value)
                        .write_volatile(hook.wrapping_sub(libc.bias) as u64);
                }
            }
        }
    }
    // SAFETY: this is what the pages had.
    if unsafe { sys::protect(pages, protection) }.is_err() {
        fatal!("cannot make libc's symbols read-only again");
    }
}

const ALIASED: [&[u8]; 2] = [b"free", b"memalign"];

/// A hook may call a library's wrapper, which must then find libc's function and not the hook.
fn is_wrapped(name: &[u8]) -> bool {
    let mut found = false;
    library::for_each(&mut |library| {
        let is_other = !library.path.is_empty() && !library.is_system();
        found |= is_other && library.dynamic().defines(name);
    });
    found
}
