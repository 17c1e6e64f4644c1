//! Names the foreign code that contains an instruction with which it could open the key itself.

use super::targets;
use crate::system::instructions::{self, Instruction};
use crate::system::keys;
use crate::system::library::{self, Library, file_name};
use crate::system::policy::POLICY;
use crate::system::print::{self, refuse_to_run, say};
use crate::system::ranges::{RangeSet, Span};
use crate::system::sys::{self, bounds};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use stockade_abi::section;

/// The loader's lock serialises all use of these.
static SCANNED: RangeSet<1024> = RangeSet::new();
static UNLOADS_SEEN: AtomicUsize = AtomicUsize::new(0);

/// `xrstor [rsp + 0x40]`, with which the loader's lazy binding restores the vector registers.
const LAZY_BINDING: [u8; 5] = [0x0f, 0xae, 0x6c, 0x24, 0x40];
const PKEY_SET_SIZE: usize = 128;

/// `pkey_set` is the address of libc's function, whose `wrpkru` is no stray.
pub fn new_libraries(pkey_set: usize) {
    // Without a gate the program calls no foreign code, and need not pay for a scan.
    if !keys::available() || !targets::is_called() {
        return;
    }
    let pkey_set = Span::sized(pkey_set, PKEY_SET_SIZE);
    let _access = keys::open();
    library::for_each(&mut |library| {
        // A new library may have the address of one that was unloaded.
        if UNLOADS_SEEN.swap(library.unloads, Relaxed) != library.unloads {
            let _ = SCANNED.remove(Span::new(0, usize::MAX));
        }
        for code in library.code() {
            if SCANNED.find(code).is_none() {
                let _ = SCANNED.insert(code);
                foreign_parts(code, |part| scan(library, part, pkey_set));
            }
        }
    });
}

/// Visits what is left of `code` without Rust, confined C and the gates.
fn foreign_parts(code: Span, mut visit: impl FnMut(Span)) {
    let mut ours = [*targets::CONFINED_TEXT, bounds!(section!(runtime_text))];
    ours.sort_unstable_by_key(|span| span.start);
    let mut start = code.start;
    for span in ours.into_iter().filter(|span| span.overlaps(code)) {
        visit(Span::new(start, span.start));
        start = span.end;
    }
    visit(Span::new(start, code.end));
}

fn scan(library: &Library, part: Span, pkey_set: Span) {
    // SAFETY: the part is readable code, and the loader's lock keeps it mapped.
    let code: &[u8] = unsafe { sys::entries(part) };
    let is_loader = library.is_loader();
    instructions::find(code, |index, instruction| {
        let address = part.start + index;
        let is_glibcs = match instruction {
            Instruction::Wrpkru => pkey_set.contains(address),
            Instruction::Xrstor => is_loader && code[index..].starts_with(&LAZY_BINDING),
        };
        if !is_glibcs {
            complain(library, address - library.bias, instruction);
        }
    });
}

fn complain(library: &Library, offset: usize, instruction: Instruction) {
    let name = match library.path {
        "" => "the executable",
        path => file_name(path),
    };
    if POLICY.accepts_file(name) || !print::is_new(print::hash(name, offset)) {
        return;
    }
    let severity = if POLICY.require_keys {
        "error"
    } else {
        "warning"
    };
    say!(
        "{severity}: {name} has a stray {} at offset {offset:#x}, with which hijacked code could \
         unlock safe memory",
        instruction.name()
    );
    if POLICY.require_keys {
        refuse_to_run();
    }
}
