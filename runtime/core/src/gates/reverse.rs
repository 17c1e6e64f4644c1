//! From foreign code into Rust, and back. `main` and every thread's start come this way too.
//!
//! The callback is trusted to keep `rbx`, `rbp` and `r15`, which it saves in safe memory.

/// Puts back what the innermost `CallbackFrame` saved, and leaves the safe stack.
macro_rules! leave_safe_stack {
    () => {
        concat!(
            "mov rsp, [r15 + {callback}]
            pop qword ptr [r15 + {callback}]
            pop qword ptr [r15 + {safe_pointer}]
            pop qword ptr [r15 + {native_pointer}]
            mov rsp, rbx
            .if {keys}\n",
            restore_key!(),
            "\n.endif"
        )
    };
}

macro_rules! reverse_gate {
    ($name:ident, $keys:literal) => {
        gate! {
            $name, keys = $keys, ".Lreverse_landing{keys}",
            push_frame!(),
            ".if {keys}",
            "xor ecx, ecx",
            "rdpkru",
            "mov ebp, eax",
            "test al, {in_domain}",
            "jnz 6f",
            open_key!(),
            ".endif",
            find_record!(),
            "cmp rsp, [r15 + {native_stack}]",
            "jb 2f",
            "cmp rsp, [r15 + {native_stack} + 8]",
            "jae 2f",
            // The word below the forward gate's frame is kept for a panic in flight.
            "mov rax, [r15 + {safe_pointer}]",
            "lea rsp, [rax - 8]",
            "push qword ptr [r15 + {native_pointer}]",
            "push rax",
            "push qword ptr [r15 + {callback}]",
            "mov [r15 + {callback}], rsp",
            "mov rax, rbx",
            "and rax, -64",
            "mov [r15 + {native_pointer}], rax",
            copy_arguments!(),
            call_target!(),
            leave_safe_stack!(),
            "jmp 3f",
            ".if {keys}",
            "6:",
            open_key_to_read!(),
            ".endif",
            "2:",
            "xor r15d, r15d",
            copy_arguments!(),
            call_target!(),
            ".if {keys}",
            restore_key!(),
            ".endif",
            "3:",
            "mov rax, r12",
            "mov rdx, r14",
            pop_frame_and!("ret"),
            // In place, the key stays open: the unwinder must read the panic, which is safe memory.
            ".Lreverse_landing{keys}:",
            "mov rdi, rax",
            "test r15, r15",
            "jz 4f",
            "call {disguise}",
            "mov rdi, rax",
            leave_safe_stack!(),
            "4:",
            pop_frame_and!("jmp {resume}"),
        }
    };
}

reverse_gate!(with_keys, 1);
reverse_gate!(without_keys, 0);
