//! The GOTs and the loader's other tables in shared libraries, which untrusted code may not change.

use super::collector;
use crate::system::keys;
use crate::system::library::{self, Library};
use crate::system::lock::lock;
use crate::system::print::fatal;
use crate::system::ranges::{RangeSet, Span};
use crate::system::registers::call_preserving;
use core::arch::asm;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static TABLES: RangeSet<{ 1 << 15 }> = RangeSet::new();
/// The loader's lock serialises all use of this.
static UNLOADS_SEEN: AtomicUsize = AtomicUsize::new(0);

/// Lists the tables of the libraries that are new, and forgets those of the ones that have gone.
pub extern "C" fn survey() {
    let _access = keys::open();
    library::for_each_anywhere(&mut |library| {
        if UNLOADS_SEEN.swap(library.unloads, Relaxed) != library.unloads {
            let _locked = lock();
            let _ = TABLES.remove(Span::new(0, usize::MAX));
        }
        if !library.path.is_empty() && TABLES.find(library.segment(libc::PT_DYNAMIC)).is_none() {
            collector::refuse_in(library);
            list(library);
        }
    });
}

fn list(library: &Library) {
    let (dynamic, relro) = (library.dynamic(), library.segment(libc::PT_GNU_RELRO));
    let segments = [library.segment(libc::PT_DYNAMIC), relro];
    let slots = relro.is_empty().then(|| dynamic.got_slots());
    // All of the loader's own variables are such tables.
    let variables = library.is_loader().then(|| library.loaded(libc::PF_W));
    let tables = dynamic.tables().into_iter().chain(segments);
    let tables = tables.chain(slots.into_iter().flatten());
    let _locked = lock();
    for table in tables.chain(variables.into_iter().flatten()) {
        if TABLES.insert(table).is_err() {
            fatal!("too many shared libraries");
        }
    }
}

/// Needs access to safe memory, and changes no vector register that plain Rust would not.
#[inline]
pub fn overlap(span: Span) -> bool {
    TABLES.find(span).is_some() && still_overlap(span)
}

/// libc unloads some libraries by itself, so no hook can keep the list exact.
#[cold]
fn still_overlap(span: Span) -> bool {
    // A guest cannot take the loader's lock.
    if !keys::in_domain() {
        // SAFETY: the function takes no arguments, and every other register is kept.
        unsafe { asm!("call {}", sym call_preserving, inout("r11") survey as *const () => _) };
    }
    TABLES.find(span).is_some()
}
