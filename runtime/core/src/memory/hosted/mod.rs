//! The memory of a library that lies among its host's: frames on the host's stacks, thread-locals,
//! and blocks from the host's `malloc`.

pub mod admitted;
pub mod heap;
pub mod visits;

use super::image::thread_locals_in;
use super::ownership::Table;
use crate::system::lock::Locked;
use crate::system::ranges::Span;
use crate::system::report::Protected;
use crate::system::sys::bounds;
use core::cell::UnsafeCell;
use stockade_abi::section;

/// Those of every thread that has entered the library.
static SAFE_THREAD_LOCALS: Table = Table::new();
static HELD_THREAD_LOCALS: Table = Table::new();

// sections.ld puts these two around the thread-locals of the runtime and its heaps.
core::arch::global_asm!(
    r#".irp name, stockade_tls_start, stockade_tls_end
    .pushsection \name, "awT", @progbits
    .globl \name\()_mark
    .hidden \name\()_mark
    .type \name\()_mark, @tls_object
    \name\()_mark: .byte 0
    .popsection
    .endr"#
);

/// The calling thread's copy of the runtime's thread-locals. Each other variable of the library is
/// at the same distance from it in every thread.
fn own_thread_locals() -> Span {
    unsafe extern "C" {
        #[thread_local]
        static stockade_tls_start_mark: UnsafeCell<u8>;
        #[thread_local]
        static stockade_tls_end_mark: UnsafeCell<u8>;
    }
    let marks = [
        &raw const stockade_tls_start_mark,
        &raw const stockade_tls_end_mark,
    ];
    Span::new(marks[0] as usize, marks[1] as usize)
}

/// Tells the thread-locals of one thread from those of another. The first call may allocate.
pub fn thread_locals_anchor() -> usize {
    own_thread_locals().start
}

/// The protected variables of the thread with this anchor, each with its table.
fn thread_locals_at(anchor: usize) -> impl Iterator<Item = (&'static Table, Span)> {
    let own = own_thread_locals();
    let moved = move |it: Span| {
        Span::sized(
            it.start.wrapping_sub(own.start).wrapping_add(anchor),
            it.len(),
        )
    };
    let safe = thread_locals_in(bounds!(section!(safe_tls))).chain([own]);
    let held = thread_locals_in(bounds!(section!(held_tls)));
    let safe = safe.map(move |it| (&SAFE_THREAD_LOCALS, moved(it)));
    safe.chain(held.map(move |it| (&HELD_THREAD_LOCALS, moved(it))))
}

/// Each of these needs the calling thread to have asked for its own anchor.
pub fn protect_thread_locals(anchor: usize, locked: &Locked) {
    thread_locals_at(anchor).for_each(|(table, span)| table.insert(span, locked));
}

pub fn forget_thread_locals(anchor: usize, locked: &Locked) {
    thread_locals_at(anchor).for_each(|(table, span)| table.remove(span, locked));
}

/// What, if anything, of the library's lies in `span`, which is memory that the host has mapped.
pub fn protected(span: Span) -> Option<Protected> {
    if HELD_THREAD_LOCALS
        .find(span)
        .is_some_and(|held| held.covers(span))
    {
        Some(Protected::Held)
    } else if SAFE_THREAD_LOCALS
        .find(span)
        .or(HELD_THREAD_LOCALS.find(span))
        .is_some()
    {
        Some(Protected::ThreadLocal)
    } else {
        visits::overlap(span).then_some(Protected::HeapOrStack)
    }
}
