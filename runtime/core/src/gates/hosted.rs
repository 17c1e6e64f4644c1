//! The gates of a library. The host is not confined, so they change neither stack nor rights. They
//! only keep the record of [`visits`].
//!
//! Each puts back on its return what it found, so the record mends itself after a jump or an
//! exception, and they need no landing pads.

use super::targets::CONFINED_TEXT;
use crate::memory::hosted::visits::{self, Visit, Visitor};
use crate::system::registers::call_preserving;
use crate::system::sealed::Startup;
use crate::system::sys::bounds;
use crate::threads;
use core::arch::naked_asm;
use core::mem::offset_of;
use stockade_abi::{section, symbol};

pub fn select(startup: &Startup) {
    CONFINED_TEXT.set(bounds!(section!(confined_text)), startup);
}

/// Defines a gate. After `find_visitor`, `r15` points to the thread's record and `rax` is free.
macro_rules! hosted_gate {
    ($(#[$meta:meta])* $name:ident, $($line:expr),* $(,)?) => {
        $(#[$meta])*
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            naked_asm!(
                "/* {visit_size} {deepest} */",
                ".cfi_startproc",
                $($line,)*
                ".cfi_endproc",
                text = sym CONFINED_TEXT,
                buckets = sym visits::BUCKETS,
                factor = const visits::HASH_FACTOR,
                shift = const u32::BITS - visits::BUCKET_BITS,
                thread_pointer = const offset_of!(Visitor, thread_pointer),
                next = const offset_of!(Visitor, next),
                innermost = const offset_of!(Visitor, innermost),
                start = const offset_of!(Visitor, visits) + offset_of!(Visit, start),
                end = const offset_of!(Visitor, visits) + offset_of!(Visit, end),
                visit_size = const size_of::<Visit>(),
                deepest = const visits::DEEPEST * size_of::<Visit>(),
                adopt = sym threads::adopt,
                call_preserving = sym call_preserving,
            )
        }
    };
}

macro_rules! find_visitor {
    () => {
        "mov rax, fs:[0]
        imul r15d, eax, {factor}
        shr r15d, {shift}
        lea rcx, [rip + {buckets}]
        mov r15, [rcx + 8 * r15]
        2:
        test r15, r15
        jz 3f
        cmp rax, [r15 + {thread_pointer}]
        je 4f
        mov r15, [r15 + {next}]
        jmp 2b
        3:
        mov rbp, r11
        lea r11, [rip + {adopt}]
        call {call_preserving}
        mov r15, r11
        mov r11, rbp
        4:"
    };
}

hosted_gate! {
    /// Calls a function that may be the host's. `ebp` keeps the visit's place in the record.
    #[unsafe(export_name = symbol!(gate))]
    leave,
    "cmp r10, [rip + {text} + 8]",
    "jae 2f",
    "cmp r10, [rip + {text}]",
    "jb 2f",
    "jmp r10",
    "2:",
    push_frame!(),
    find_visitor!(),
    "mov rbp, [r15 + {innermost}]",
    "push qword ptr [r15 + rbp + {end}]",
    "mov [r15 + rbp + {start}], rsp",
    copy_arguments!(),
    call_target!(),
    "mov rcx, [rbx - 8]",
    "mov [r15 + rbp + {end}], rcx",
    "mov qword ptr [r15 + rbp + {start}], 0",
    "mov [r15 + {innermost}], rbp",
    pop_frame_and!("ret"),
}

hosted_gate! {
    /// Calls a function of the library for a caller that may be the host.
    #[unsafe(export_name = symbol!(callback))]
    enter,
    "push rax",
    ".cfi_adjust_cfa_offset 8",
    "mov rax, [rsp + 8]",
    "cmp rax, [rip + {text}]",
    "jb 2f",
    "cmp rax, [rip + {text} + 8]",
    "jae 2f",
    "pop rax",
    ".cfi_def_cfa_offset 8",
    "jmp r10",
    "2:",
    ".cfi_def_cfa_offset 16",
    "pop rax",
    ".cfi_def_cfa_offset 8",
    push_frame!(),
    find_visitor!(),
    // The frames end above the six saved registers and the return address.
    "lea rcx, [rbx + 56]",
    "mov rbp, [r15 + {innermost}]",
    "2:",
    "test rbp, rbp",
    "jz 3f",
    "cmp rcx, [r15 + rbp + {end}]",
    "jb 3f",
    "sub rbp, {visit_size}",
    "jmp 2b",
    "3:",
    "cmp rbp, {deepest}",
    "jae 4f",
    "lea rax, [rbp + {visit_size}]",
    "mov qword ptr [r15 + rax + {start}], 0",
    "mov [r15 + rax + {end}], rcx",
    "mov [r15 + {innermost}], rax",
    "4:",
    copy_arguments!(),
    call_target!(),
    "mov [r15 + {innermost}], rbp",
    pop_frame_and!("ret"),
}

#[unsafe(naked)]
#[unsafe(export_name = symbol!(lean_gate))]
unsafe extern "C" fn leave_lean() {
    naked_asm!(".cfi_startproc", "xor r11d, r11d", "jmp {}", ".cfi_endproc", sym leave)
}

/// A gated call stays on its caller's stack.
#[unsafe(export_name = symbol!(caller_stack_address))]
extern "C" fn caller_stack_address(result: usize) -> usize {
    result
}
