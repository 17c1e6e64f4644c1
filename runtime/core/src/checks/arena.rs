//! The cold paths of the tests that keep a pointer in its arena.
//!
//! Compiled code comes here when arithmetic has led from one slot of the region to another. Correct
//! programs do that too, with a pointer that they move far away and back before they use it. So only
//! a step from memory that is in use to memory that is in use counts as crossing.

use super::write::check_slow;
use crate::memory::ownership::protected_from;
use crate::memory::space::{self, REGION_BASE, REGION_SIZE, SLOT_SIZE, Space};
use crate::memory::{mappings, reservation};
use crate::system::executable::IMAGE;
use crate::system::layout::PAGE;
use crate::system::policy::POLICY;
use crate::system::ranges::Span;
use crate::system::registers::{
    admit_or, call_keeping_sse, call_preserving, restore_scratch, save_scratch,
};
use crate::system::report::{Part, Site, Violation};
use crate::system::sys;
use core::arch::naked_asm;
use core::cell::Cell;
use stockade_abi::arenas::Arena;
use stockade_abi::layout::GUARD;
use stockade_abi::{Class, symbol};

#[derive(Clone, Copy)]
struct Diversion {
    result: usize,
    meant: usize,
    crossing: (Part, Part),
}

/// Lets a write through the thread's last diverted pointer be reported with its true address.
#[thread_local]
static LAST_DIVERSION: Cell<Option<Diversion>> = Cell::new(None);

/// `check_arena(base, address, site)`, which keeps every register but `r11`.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(check_arena))]
unsafe extern "C" fn check_arena() {
    admit_or!(is_harmless, report)
}

/// `keep_in_arena(base, address) -> address`, which keeps every register but `rax` and `r11`.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(keep_in_arena))]
unsafe extern "C" fn keep_in_arena() {
    naked_asm!(
        ".cfi_startproc",
        call_keeping_sse!("{is_harmless}"),
        "mov rax, rsi",
        "test r11d, r11d",
        "jnz 2f",
        "lea r11, [rip + {divert}]",
        "call {call_preserving}",
        "mov rax, r11",
        "2:",
        "ret",
        ".cfi_endproc",
        is_harmless = sym is_harmless,
        divert = sym divert,
        call_preserving = sym call_preserving,
    )
}

/// The part that `address` is in, if it is in memory that is in use or just past it.
fn live_part(address: usize) -> Option<Part> {
    let part = match space::arena_of(address) {
        // Null and dangling pointers are too common to ask the kernel about.
        None if address < PAGE => return None,
        Some(arena) => Part::Arena(arena),
        None if space::SAFE_SPACE.contains(address) => Part::Safe,
        None if space::class_of(address) == Class::Held => match Space::of(address) {
            Space::HELD_LOCALS => Part::HeldLocals,
            Space::INDEXED => Part::Arena(Arena::Indexed),
            Space::PROTECTED => Part::Arena(Arena::Protected),
            _ => Part::Held,
        },
        None if IMAGE.contains(address) => return Some(Part::Executable),
        None if space::is_reserved(Span::sized(address, 1))
            && !mappings::BOUNDS.contains(address) =>
        {
            return None;
        }
        None => return sys::is_mapped(address).then_some(Part::Mapping),
    };
    (!reservation::is_vacant(Span::sized(address - 1, 2))).then_some(part)
}

fn crossing(base: usize, address: usize) -> Option<(Part, Part)> {
    let (from, to) = (live_part(base)?, live_part(address)?);
    (from != to).then_some((from, to))
}

/// Its callers save only the SSE registers, so it must not call into libc.
extern "C" fn is_harmless(base: usize, address: usize) -> bool {
    crossing(base, address).is_none()
}

extern "C" fn report(base: usize, address: usize, site: Option<&Site>) {
    // The write's own check comes next, and has more to say.
    let is_refused = Site::writes(site) && protected_from(Span::sized(address, 1), site).is_some();
    if let Some((from, to)) = crossing(base, address).filter(|_| !is_refused) {
        let violation = Violation::Crossing {
            address,
            from,
            to,
            site,
        };
        violation.report();
    }
}

/// The optimiser may compute a pointer that the program then does not use, so this is no violation
/// yet. The result lies in the region's guard on the same side of `base`. A read there faults, and a
/// write fails its check.
extern "C" fn divert(base: usize, address: usize) -> usize {
    if POLICY.audit {
        report(base, address, None);
        return address;
    }
    let result = match address > base {
        true => space::region().end + GUARD / 2,
        false => *REGION_BASE - GUARD / 2,
    };
    LAST_DIVERSION.set(crossing(base, address).map(|crossing| Diversion {
        result,
        meant: address,
        crossing,
    }));
    result
}

/// What a write to `address` would have done, if that is a pointer which this thread has diverted.
pub fn diverted_write(address: usize, length: usize, site: Option<&Site>) -> Option<Violation<'_>> {
    let last = LAST_DIVERSION.get();
    let last = last.filter(|it| address.abs_diff(it.result) < GUARD / 2)?;
    let address = last.meant.wrapping_add(address.wrapping_sub(last.result));
    let (from, to) = last.crossing;
    Some(match protected_from(Span::sized(address, length), site) {
        Some(hit) => Violation::Write {
            address,
            length,
            hit,
            site,
        },
        None => Violation::Crossing {
            address,
            from,
            to,
            site,
        },
    })
}

/// Takes the place of `check_slow` in the checked heaps, whose records serve as their sites. The
/// tests of an unsafe one admit only its own arena. Of the rest of the region, it needs only its locals.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(check_heap))]
unsafe extern "C" fn check_heap() {
    naked_asm!(
        ".cfi_startproc",
        "mov r11, rdi",
        "sub r11, [rip + {region_base}]",
        "cmp r11, [rip + {region_size}]",
        "jae {check_slow}",
        "cmp rsi, {guard}",
        "jae 2f",
        "sub r11, [rip + {slot_size}]",
        "cmp r11, [rip + {slot_size}]",
        "jae 2f",
        "ret",
        "2:",
        "lea r11, [rip + {refuse}]",
        "jmp {call_preserving}",
        ".cfi_endproc",
        region_base = sym REGION_BASE,
        region_size = sym REGION_SIZE,
        slot_size = sym SLOT_SIZE,
        guard = const GUARD,
        check_slow = sym check_slow,
        refuse = sym refuse_heap_write,
        call_preserving = sym call_preserving,
    )
}

// `check_heap` looks for the locals in the second slot.
const _: () = assert!(Arena::Locals as usize == 1);

#[unsafe(export_name = symbol!(refuse_heap_call))]
extern "C" fn refuse_heap_call() -> ! {
    Violation::Other("corrupted metadata led a heap to call other code").abort()
}

extern "C" fn refuse_heap_write(address: usize, length: usize, site: Option<&Site>) {
    if POLICY.division.has_arenas() && length != 0 {
        Violation::Other("corrupted metadata led a heap out of its address range").abort();
    }
    super::write::check(address, length, site);
}
