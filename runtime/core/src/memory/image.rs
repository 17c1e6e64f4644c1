//! Which parts of the executable and of its thread-local storage untrusted code may write.

use super::protection;
use crate::system::dynamic::Dynamic;
use crate::system::executable::{self, BIAS, IMAGE};
use crate::system::layout::PAGE;
use crate::system::print::fatal;
use crate::system::ranges::Span;
use crate::system::sealed::{Startup, sealed};
use crate::system::sys::{self, bounds};
use crate::system::{IS_HOSTED, keys};
use stockade_abi::{Class, section};

/// How many unsafe thread-locals the assembly part of the check knows.
const QUICK_THREAD_LOCALS: usize = 127;

sealed! {
    /// Everything that stays writable once the loader is done.
    static WRITABLE: Span = Span::EMPTY;
    /// The part of the GOT that lazy binding leaves writable.
    static LAZY_GOT: Span = Span::EMPTY;
    pub static UNSAFE_STATICS: [Span; 2] = [Span::EMPTY; 2];
    static THREAD_LOCALS_SIZE: usize = 0;
    /// Negative offsets from the thread pointer, followed by an empty span.
    pub static UNSAFE_THREAD_LOCALS: [Span; QUICK_THREAD_LOCALS + 1] = [Span::EMPTY; _];
}

/// The start of the thread's control block holds the stack canary and the pointer guard.
const CONTROL_BLOCK: usize = 64;

#[repr(C)]
struct ThreadLocal {
    address: extern "C" fn() -> usize,
    size: usize,
}

/// A safe static that the program placed in a section of its own choice.
#[repr(C)]
struct PlacedStatic {
    address: usize,
    size: usize,
}

pub fn survey(startup: &Startup) {
    use executable::{headers_of_type as of_type, segment as span};
    let end = IMAGE.end;
    let constant = of_type(libc::PT_LOAD).filter(|header| header.p_flags & libc::PF_W == 0);
    let loaders = of_type(libc::PT_GNU_RELRO).chain(of_type(libc::PT_DYNAMIC));
    let writable = constant.chain(loaders).map(|header| span(header).end).max();
    WRITABLE.set(Span::new(writable.unwrap_or(end), end), startup);
    if let Some(dynamic) = of_type(libc::PT_DYNAMIC).next() {
        // SAFETY: the executable stays loaded.
        let dynamic = unsafe { Dynamic::new(span(dynamic), *BIAS) };
        LAZY_GOT.set(dynamic.lazy_got(), startup);
    }
    let statics = [
        bounds!(section!(unsafe_data)),
        bounds!(section!(unsafe_bss)),
    ];
    UNSAFE_STATICS.set(statics, startup);

    // A library's thread-locals are at no fixed distance from the thread pointer.
    if IS_HOSTED {
        return;
    }
    if let Some(tls) = of_type(libc::PT_TLS).next() {
        let size = tls.p_memsz.next_multiple_of(tls.p_align.max(1));
        THREAD_LOCALS_SIZE.set(size as usize, startup);
    }
    let mut quick = [Span::EMPTY; QUICK_THREAD_LOCALS + 1];
    let offset = |address: usize| address.wrapping_sub(sys::thread_pointer());
    for (slot, variable) in quick[..QUICK_THREAD_LOCALS]
        .iter_mut()
        .zip(thread_locals_in(bounds!(section!(unsafe_tls))))
    {
        *slot = Span::new(offset(variable.start), offset(variable.end));
    }
    UNSAFE_THREAD_LOCALS.set(quick, startup);

    if keys::available() {
        (safe_statics().into_iter().chain(held_statics())).for_each(key_whole_pages);
    }
}

fn key_whole_pages(span: Span) {
    let pages = Span::new(span.start.next_multiple_of(PAGE), span.end / PAGE * PAGE);
    // SAFETY: this thread has the key, and the pages stay writable.
    if !pages.is_empty() && unsafe { protection::protect_as_safe(pages, sys::READ_WRITE) }.is_err()
    {
        fatal!("cannot give the safe statics their protection key");
    }
}

fn safe_statics() -> [Span; 2] {
    [bounds!(section!(safe_data)), bounds!(section!(safe_bss))]
}

pub fn held_statics() -> [Span; 2] {
    [bounds!(section!(held_data)), bounds!(section!(held_bss))]
}

/// The calling thread's copies of the variables that the section `list` names.
pub fn thread_locals_in(list: Span) -> impl Iterator<Item = Span> {
    // SAFETY: docs/internals.md gives the section this format.
    let variables: &[ThreadLocal] = unsafe { sys::entries(list) };
    let span = |variable: &ThreadLocal| Span::sized((variable.address)(), variable.size);
    variables.iter().map(span)
}

pub fn overlaps_safe_static(span: Span) -> bool {
    // SAFETY: the gate pass gives the section this format.
    let placed: &[PlacedStatic] = unsafe { sys::entries(bounds!(section!(placed))) };
    let mut placed = placed.iter().map(|it| Span::sized(it.address, it.size));
    safe_statics().iter().any(|safe| safe.overlaps(span)) || placed.any(|it| it.overlaps(span))
}

/// Whether `span`, which overlaps the image, keeps clear of code, constants and the tables of the
/// loader and the runtime.
pub fn is_data(span: Span) -> bool {
    let tables = [
        *LAZY_GOT,
        bounds!("stockade_sealed"),
        bounds!(section!(unsafe_tls)),
        bounds!(section!(held_tls)),
        bounds!(section!(safe_tls)),
        bounds!(section!(gated)),
        bounds!(section!(placed)),
    ];
    WRITABLE.covers(span) && !tables.iter().any(|table| table.overlaps(span))
}

/// The executable's thread-locals of the thread with this pointer, and its control block.
pub fn thread_block(thread_pointer: usize) -> Span {
    Span::new(
        thread_pointer - *THREAD_LOCALS_SIZE,
        thread_pointer + CONTROL_BLOCK,
    )
}

/// The class of the variable that holds all of `span` in `block`, which may be any thread's.
pub fn class_of_thread_local(span: Span, block: Span) -> Class {
    if !block.covers(span) {
        return Class::Safe;
    }
    let own = thread_block(sys::thread_pointer());
    let here = Span::sized(own.start + (span.start - block.start), span.len());
    let is_in = |list| thread_locals_in(list).any(|variable| variable.covers(here));
    if is_in(bounds!(section!(unsafe_tls))) {
        Class::Unsafe
    } else if is_in(bounds!(section!(held_tls))) {
        Class::Held
    } else {
        Class::Safe
    }
}
