//! From confined code into foreign code, and back.
//!
//! The caller's registers wait on the safe stack. The way back does not trust `rbx`, which foreign
//! code saved on its own stack: it must equal the copy in the thread's record.

macro_rules! unless_safe_frame {
    ($label:literal) => {
        concat!(
            "cmp rbx, [rip + {safe_space}]\n jb ",
            $label,
            "\ncmp rbx, [rip + {safe_space} + 8]\n jae ",
            $label
        )
    };
}

/// Returns from foreign code to the frame that the record names.
macro_rules! come_back {
    () => {
        concat!(
            ".if {keys}\n xor ecx, ecx\n rdpkru\n",
            open_key!(),
            "\n.endif\n",
            find_record!(),
            "\ncmp rbx, [r15 + {safe_pointer}]\n jne {tampered}"
        )
    };
}

/// Opens the key if the PKRU value in `ebp` had it open.
macro_rules! reopen_key {
    () => {
        concat!(
            ".if {keys}\n test ebp, [rip + {no_access}]\n jnz 9f\n xor ecx, ecx\n rdpkru\n",
            "test al, {in_domain}\n jz 8f\n",
            open_key_to_read!(),
            "\njmp 9f\n8:\n",
            open_key!(),
            "\n9:\n.endif"
        )
    };
}

macro_rules! forward_gate {
    ($name:ident, $keys:literal) => {
        gate! {
            // The build renames these, so that gdb follows a backtrace onto the other stack.
            #[unsafe(export_name = concat!("forward_gate_", stringify!($name)))]
            $name, keys = $keys, ".Lforward_landing{keys}",
            push_frame!(),
            ".if {keys} == 0",
            // Is the target in the hash set of those that the user has been told about?
            "lea rcx, [rip + {announced}]",
            "mov eax, r10d",
            "2:",
            "and eax, {announced_mask}",
            "mov rdx, [rcx + rax]",
            "add eax, 8",
            "cmp rdx, r10",
            "je 3f",
            "test rdx, rdx",
            "jnz 2b",
            "mov rbp, r11",
            "lea r11, [rip + {announce}]",
            "call {call_preserving}",
            "mov r11, rbp",
            "3:",
            ".endif",
            unless_safe_frame!("6f"),
            find_record!(),
            "mov [r15 + {safe_pointer}], rsp",
            "mov rsp, [r15 + {native_pointer}]",
            "test r11d, r11d",
            "jnz 5f",
            "4:",
            ".if {keys}",
            close_key!(),
            ".endif",
            call_target!(),
            come_back!(),
            "mov rax, r12",
            "mov rdx, r14",
            pop_frame_and!("ret"),
            "5:",
            copy_arguments!(),
            "jmp 4b",
            // On any other stack the call is made in place.
            "6:",
            copy_arguments!(),
            ".if {keys}",
            "xor ecx, ecx",
            "rdpkru",
            "mov ebp, eax",
            close_key!(),
            ".endif",
            call_target!(),
            reopen_key!(),
            "mov rax, r12",
            "mov rdx, r14",
            pop_frame_and!("ret"),
            ".Lforward_landing{keys}:",
            "mov rdi, rax",
            unless_safe_frame!("2f"),
            come_back!(),
            "mov rsi, [rbx - 8]",
            pop_frame_and!("jmp {rethrow_on_safe_stack}"),
            "2:",
            reopen_key!(),
            pop_frame_and!("jmp {rethrow}"),
        }
    };
}

forward_gate!(with_keys, 1);
forward_gate!(without_keys, 0);
