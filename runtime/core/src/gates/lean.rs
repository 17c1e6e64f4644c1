//! The forward gate for the usual call: a direct one from Rust, with its arguments in registers.
//!
//! The caller uses `preserve_none` and keeps what it needs in its own frame, so only `rbp` is saved here, and it plays the
//! part that `rbx` has in the full gate. Anything unusual is passed on to that gate.

use super::targets;
use crate::memory::space::{LARGEST_SAFE_SPACE, SAFE_SPACE};
use crate::system::keys;
use crate::system::ranges::Span;
use crate::system::sealed::{Startup, sealed};
use stockade_abi::symbol;

/// The safe space is aligned to its size, so the bits above these say whether an address is in it.
pub const SAFE_SPACE_BITS: u32 = LARGEST_SAFE_SPACE.ilog2();

sealed! {
    /// The targets that are left to the full gate: all, unless this one can be used.
    pub static EXCLUDED: Span = Span::new(0, usize::MAX);
    pub static SAFE_PREFIX: u16 = 0;
}

pub fn select(startup: &Startup) {
    const FEATURES_LEAF: u32 = 7;
    const BMI2: u32 = 1 << 8;
    // `cpuid` is slow in a virtual machine, so a program without foreign code does not ask.
    let has_rorx = || core::arch::x86_64::__cpuid_count(FEATURES_LEAF, 0).ebx & BMI2 != 0;
    if keys::available()
        && SAFE_SPACE.len() == LARGEST_SAFE_SPACE
        && targets::is_called()
        && has_rorx()
    {
        EXCLUDED.set(*targets::CONFINED_TEXT, startup);
        SAFE_PREFIX.set((SAFE_SPACE.start >> SAFE_SPACE_BITS) as u16, startup);
    }
}

/// Returns from foreign code to the frame that the record names. Keeps `rsi` and `rdi`.
macro_rules! come_back {
    () => {
        concat!(
            "xor ecx, ecx\n rdpkru\n",
            open_key!(),
            "\n",
            find_record!(),
            "\ncmp rbp, [r15 + {safe_pointer}]\n jne {tampered}"
        )
    };
}

gate! {
    #[unsafe(export_name = symbol!(lean_gate))]
    forward, keys = 1, ".Llean_landing",
    "cmp r10, [rip + {excluded} + 8]",
    "jb 3f",
    "2:",
    "rorx rax, rsp, {safe_space_bits}",
    "cmp ax, [rip + {safe_prefix}]",
    "jne 4f",
    ".cfi_remember_state",
    // gdb follows a backtrace onto another stack only in a function with this name.
    ".type __morestack, @function",
    ".size __morestack, 3f - __morestack",
    "__morestack:",
    "push rbp",
    ".cfi_def_cfa_offset 16",
    ".cfi_offset rbp, -16",
    "mov rbp, rsp",
    ".cfi_def_cfa_register rbp",
    find_record!(),
    "mov [r15 + {safe_pointer}], rsp",
    "mov rsp, [r15 + {native_pointer}]",
    "mov r13, rcx",
    "mov r14, rdx",
    // This one bit denies writing as well as reading.
    "xor ecx, ecx",
    "rdpkru",
    "or eax, [rip + {deny}]",
    "wrpkru",
    "test eax, [rip + {no_access}]",
    "jz {tampered}",
    "mov rcx, r13",
    "mov rdx, r14",
    "call r10",
    "mov rsi, rax",
    come_back!(),
    "mov rax, rsi",
    "leave",
    ".cfi_def_cfa rsp, 8",
    "ret",
    ".Llean_landing:",
    ".cfi_def_cfa rbp, 16",
    "mov rdi, rax",
    come_back!(),
    "mov rsi, [rbp - 8]",
    "leave",
    ".cfi_restore_state",
    "jmp {rethrow_on_safe_stack}",
    "3:",
    "cmp r10, [rip + {excluded}]",
    "jb 2b",
    "4:",
    "xor r11d, r11d",
    "jmp {full_gate}",
}
