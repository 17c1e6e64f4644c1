//! `mlockall`, for a process whose heaps and stacks are mapped far ahead of their use.

use crate::memory::mappings;
use crate::memory::space::{self, SAFE_SPACE};
use crate::memory::{heap, reservation};
use crate::system::keys;
use crate::system::layout::{ADDRESS_LIMIT, KIB, MIB, PAGE};
use crate::system::lock::lock;
use crate::system::ranges::Span;
use crate::system::sys::{self, Outcome, bounds};
use crate::threads;
use core::ffi::c_int;
use libc::{MCL_CURRENT, MCL_FUTURE, MCL_ONFAULT};
use stockade_abi::section;

/// An allowance with room for what a small program has mapped ahead.
const AMPLE: usize = 256 * MIB;
/// Under a smaller one, memory that is mapped ahead is locked in pieces of this size.
const PIECE: usize = 16 * KIB;
/// As much stack as the kernel gives a new process.
const STACK_AHEAD: usize = 128 * KIB;

pub fn lock_all(flags: c_int) -> Outcome {
    let has = |flag| flags & flag != 0;
    if flags & !(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) != 0 || !has(MCL_CURRENT | MCL_FUTURE) {
        return Err(libc::EINVAL);
    }
    let is_ample = match probe_allowance() {
        Err(libc::EPERM) => return Err(libc::EPERM),
        outcome => outcome != Err(libc::EAGAIN),
    };
    reservation::give_up(&lock());
    heap::fit_to_limit();
    match (is_ample, has(MCL_CURRENT)) {
        (true, true) => drop(set_policy(MCL_CURRENT | MCL_ONFAULT)?),
        (false, true) => lock_what_is_used()?,
        // The heaps' future is in their present mappings.
        (true, false) => for_each_part(|part, is_ahead| {
            if is_ahead {
                let _ = lock_pages(part, libc::MLOCK_ONFAULT);
            }
        })?,
        (false, false) => {}
    }
    if has(MCL_CURRENT) && !has(MCL_ONFAULT) {
        let _ = for_each_part(|part, is_ahead| {
            if !is_ahead {
                let _ = lock_pages(part, 0);
            }
        });
    }
    if has(MCL_FUTURE) {
        set_policy(flags & !MCL_CURRENT)?;
    }
    heap::map_on_demand(has(MCL_FUTURE) && !is_ample);
    Ok(0)
}

pub fn unlock_all() -> Outcome {
    heap::map_on_demand(false);
    // SAFETY: locking changes no contents.
    unsafe { sys::call(libc::SYS_munlockall, []) }
}

fn set_policy(flags: c_int) -> Outcome {
    // SAFETY: locking changes no contents.
    unsafe { sys::call(libc::SYS_mlockall, [flags as usize]) }
}

fn lock_pages(span: Span, flags: u32) -> Outcome {
    // SAFETY: locking changes no contents.
    unsafe { sys::call(libc::SYS_mlock2, [span.start, span.len(), flags as usize]) }
}

/// Only the kernel knows whether a capability lifts the limit.
fn probe_allowance() -> Result<(), c_int> {
    sys::probe_mapping(AMPLE, libc::PROT_NONE, libc::MAP_LOCKED)
}

/// Like the kernel, locks nothing unless all fits.
fn lock_what_is_used() -> Result<(), c_int> {
    let mut total = 0;
    for_each_used(|span| total += span.len())?;
    if sys::limit(libc::RLIMIT_MEMLOCK).is_some_and(|limit| total > limit) {
        return Err(libc::ENOMEM);
    }
    for_each_used(|span| {
        let _ = lock_pages(span, libc::MLOCK_ONFAULT);
    })
}

fn for_each_used(mut visit: impl FnMut(Span)) -> Result<(), c_int> {
    let stack_end = {
        let _access = keys::open();
        threads::current().safe_stack.get().end
    };
    let stack = Span::new(stack_end.saturating_sub(STACK_AHEAD), stack_end);
    for_each_part(|part, is_ahead| {
        if !is_ahead {
            return visit(part);
        }
        for start in (part.start / PIECE * PIECE..part.end).step_by(PIECE) {
            let piece = Span::sized(start, PIECE).intersection(part);
            if piece.overlaps(stack) || sys::is_touched(piece) {
                visit(piece);
            }
        }
    })
}

/// The runtime's tables, which follow the program's own variables and are mostly never touched.
fn own_tables() -> Span {
    unsafe extern "C" {
        static stockade_own_tables: [u8; 0];
    }
    let start = &raw const stockade_own_tables as usize;
    Span::new(
        start.next_multiple_of(PAGE),
        bounds!(section!(safe_bss)).end,
    )
}

// Assembly comes before the variables in the runtime's object.
core::arch::global_asm!(
    concat!(".pushsection ", section!(safe_bss), r#", "awR", @nobits"#),
    ".globl stockade_own_tables
    .hidden stockade_own_tables
    stockade_own_tables:
    .popsection"
);

/// Visits all that is mapped, and says whether the runtime mapped it ahead of its use.
fn for_each_part(mut visit: impl FnMut(Span, bool)) -> Result<(), c_int> {
    let ahead = [space::entitled_range(), *SAFE_SPACE, own_tables()];
    for_each_mapping(|mapping| {
        let range = ahead.into_iter().find(|range| range.overlaps(mapping));
        let Some(range) = range.filter(|_| !mappings::BOUNDS.overlaps(mapping)) else {
            return visit(mapping, false);
        };
        let parts = [
            (Span::new(mapping.start, range.start), false),
            (mapping.intersection(range), true),
            (Span::new(range.end, mapping.end), false),
        ];
        for (part, is_ahead) in parts.into_iter().filter(|(part, _)| !part.is_empty()) {
            visit(part, is_ahead);
        }
    })
}

fn for_each_mapping(mut visit: impl FnMut(Span)) -> Result<(), c_int> {
    let (path, flags) = (c"/proc/self/maps", libc::O_RDONLY | libc::O_CLOEXEC);
    // SAFETY: the path is a C string.
    let opened = unsafe { sys::call(libc::SYS_open, [path.as_ptr() as usize, flags as usize]) };
    let file = opened.map_err(|_| libc::ENOMEM)?;
    let (mut buffer, mut fields, mut field) = ([0u8; 1024], [0usize; 2], 0);
    let arguments = [file, buffer.as_mut_ptr() as usize, buffer.len()];
    // SAFETY: the length is the buffer's.
    while let Ok(length @ 1..) = unsafe { sys::call(libc::SYS_read, arguments) } {
        // A line starts with `start-end `, in hexadecimal.
        for &byte in &buffer[..length] {
            match (char::from(byte).to_digit(16), fields.get_mut(field)) {
                _ if byte == b'\n' => {
                    if fields[1] <= ADDRESS_LIMIT {
                        visit(Span::new(fields[0], fields[1]));
                    }
                    (fields, field) = ([0; 2], 0);
                }
                (Some(digit), Some(number)) => *number = *number << 4 | digit as usize,
                _ => field += 1,
            }
        }
    }
    // SAFETY: nobody else has seen the descriptor.
    let _ = unsafe { sys::call(libc::SYS_close, [file]) };
    Ok(())
}
