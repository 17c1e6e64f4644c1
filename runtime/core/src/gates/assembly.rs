//! The pieces of assembly that the gates share.
//!
//! Between `push_frame` and `pop_frame_and`, `rbx` points to the caller's saved registers, `r15` to
//! the thread's record, `ebp` may hold the caller's PKRU, and `r12` to `r14` hold what `rax`, `rcx`
//! and `rdx` will be given.

/// Denies access to safe memory. Changes `rax`, `rcx` and `rdx`. As in ERIM, the value is tested
/// after it is written, so that a jump to the `wrpkru` gains nothing.
macro_rules! close_key {
    () => {
        "xor ecx, ecx
        rdpkru
        or eax, [rip + {deny}]
        wrpkru
        not eax
        test eax, [rip + {deny}]
        jnz {tampered}"
    };
}
pub(crate) use close_key;

/// The opposite, given PKRU in `eax` and 0 in `ecx` and `edx`, as `rdpkru` leaves them.
macro_rules! open_key {
    () => {
        "and eax, [rip + {allow}]
        wrpkru
        test eax, [rip + {deny}]
        jnz {tampered}"
    };
}

/// The same in a domain, where Rust may only read safe memory.
macro_rules! open_key_to_read {
    () => {
        "or eax, [rip + {deny}]
        xor eax, [rip + {no_access}]
        wrpkru
        test eax, [rip + {no_write}]
        jz {tampered}"
    };
}

/// Puts back the rights to safe memory that the PKRU value in `ebp` had.
macro_rules! restore_key {
    () => {
        concat!(
            "test ebp, [rip + {no_access}]\n jz 9f\n",
            close_key!(),
            "\n9:"
        )
    };
}

/// Points `r15` at the thread's record.
macro_rules! find_record {
    () => {
        "mov r15d, fs:[{record_offset}@tpoff]
        and r15d, {offset_mask}
        add r15, [rip + {records}]"
    };
}

/// Saves the caller's registers, and parks the argument registers that `wrpkru` needs.
macro_rules! push_frame {
    () => {
        ".irp register, rbp, rbx, r12, r13, r14, r15
        push \\register
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset \\register, 0
        .endr
        mov rbx, rsp
        .cfi_def_cfa_register rbx
        mov r12, rax
        mov r13, rcx
        mov r14, rdx"
    };
}

/// Returns to the stack of `push_frame`. The unwind information after it is as before it.
macro_rules! pop_frame_and {
    ($leave:literal) => {
        concat!(
            ".cfi_remember_state
            mov rsp, rbx
            .cfi_def_cfa_register rsp
            .irp register, r15, r14, r13, r12, rbx, rbp
            pop \\register
            .cfi_adjust_cfa_offset -8
            .cfi_restore \\register
            .endr\n",
            $leave,
            "\n.cfi_restore_state"
        )
    };
}

/// Copies `r11` bytes of stack arguments, a multiple of 8, from above the frame to the current
/// stack, and aligns it for any argument.
macro_rules! copy_arguments {
    () => {
        "sub rsp, r11
        and rsp, -64
        jmp 8f
        7:
        mov rax, [rbx + r11 + 56]
        mov [rsp + r11], rax
        8:
        sub r11, 8
        jae 7b"
    };
}

/// Makes the call with the parked registers, and parks the result.
macro_rules! call_target {
    () => {
        "mov rax, r12
        mov rcx, r13
        mov rdx, r14
        call r10
        mov r12, rax
        mov r14, rdx"
    };
}

/// Defines a gate, whose assembly may use any of the operands below.
macro_rules! gate {
    ($(#[$meta:meta])* $name:ident, keys = $keys:literal, $landing:literal, $($line:expr),* $(,)?) => {
        $(#[$meta])*
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name() {
            use $crate::threads::pool::{self, Thread};
            use core::mem::offset_of;
            core::arch::naked_asm!(
                "/* {keys} {deny} {allow} {no_access} {no_write} {in_domain}
                    {tampered} {record_offset} {offset_mask} {records}
                    {safe_space} {native_stack} {safe_pointer} {native_pointer} {callback}
                    {announced} {announced_mask} {announce} {call_preserving}
                    {rethrow} {rethrow_on_safe_stack} {resume} {disguise} {excluded} {safe_prefix}
                    {safe_space_bits} {full_gate} */",
                ".cfi_startproc",
                // Both are encoded as 32-bit offsets. The personality routine takes the
                // language-specific data to be the landing pad itself.
                ".cfi_personality 0x1b, {personality}",
                concat!(".cfi_lsda 0x1b, ", $landing),
                $($line,)*
                ".cfi_endproc",
                keys = const $keys,
                personality = sym $crate::gates::unwind::personality,
                deny = sym $crate::system::keys::DENY,
                allow = sym $crate::system::keys::ALLOW,
                no_access = sym $crate::system::keys::NO_ACCESS,
                no_write = sym $crate::system::keys::NO_WRITE,
                in_domain = const $crate::system::keys::SHARED_READ_ONLY,
                tampered = sym $crate::gates::tampered,
                record_offset = sym $crate::threads::RECORD_OFFSET,
                offset_mask = const pool::OFFSET_MASK,
                records = sym pool::RECORDS,
                safe_space = sym $crate::memory::space::SAFE_SPACE,
                native_stack = const offset_of!(Thread, native_stack),
                safe_pointer = const offset_of!(Thread, safe_pointer),
                native_pointer = const offset_of!(Thread, native_pointer),
                callback = const offset_of!(Thread, callback),
                announced = sym $crate::gates::keyless::ANNOUNCED,
                announced_mask = const $crate::gates::keyless::OFFSET_MASK,
                announce = sym $crate::gates::keyless::announce,
                call_preserving = sym $crate::system::registers::call_preserving,
                rethrow = sym $crate::gates::unwind::rethrow,
                rethrow_on_safe_stack = sym $crate::gates::unwind::rethrow_on_safe_stack,
                excluded = sym $crate::gates::lean::EXCLUDED,
                safe_prefix = sym $crate::gates::lean::SAFE_PREFIX,
                safe_space_bits = const $crate::gates::lean::SAFE_SPACE_BITS,
                full_gate = sym $crate::gates::forward_gate,
                resume = sym $crate::gates::unwind::resume,
                disguise = sym $crate::gates::unwind::disguise,
            )
        }
    };
}
