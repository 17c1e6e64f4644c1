//! Calls Rust from places where the caller expects its registers to survive.

use core::arch::naked_asm;

/// Starts a frame and saves the integer registers that a C function may change, but for `r11`.
macro_rules! save_scratch {
    () => {
        "push rbp
        .cfi_def_cfa_offset 16
        .cfi_offset rbp, -16
        mov rbp, rsp
        .cfi_def_cfa_register rbp
        .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10
        push \\register
        .endr"
    };
}

macro_rules! restore_scratch {
    () => {
        "lea rsp, [rbp - 64]
        .irp register, r10, r9, r8, rdi, rsi, rdx, rcx, rax
        pop \\register
        .endr
        pop rbp
        .cfi_def_cfa rsp, 8
        .cfi_restore rbp"
    };
}

/// Calls a function that returns a `bool`, leaves that in `r11`, and keeps every other register. The
/// runtime is compiled for SSE, which leaves the wider registers' upper parts alone. So the function
/// must not call into libc.
macro_rules! call_keeping_sse {
    ($function:literal) => {
        concat!(
            save_scratch!(),
            "
            sub rsp, 256
            and rsp, -16
            .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
            movaps [rsp + 16 * \\n], xmm\\n
            .endr
            call ",
            $function,
            "
            movzx r11d, al
            .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
            movaps xmm\\n, [rsp + 16 * \\n]
            .endr
            ",
            restore_scratch!(),
        )
    };
}

/// The body of a stub that keeps every register but `r11`. It passes its arguments to `$admit`, which
/// is as for `call_keeping_sse`, and unless that returns true also to `$refuse`.
macro_rules! admit_or {
    ($admit:path, $refuse:path) => {
        core::arch::naked_asm!(
            ".cfi_startproc",
            call_keeping_sse!("{admit}"),
            "test r11d, r11d",
            "jz 2f",
            "ret",
            "2:",
            "lea r11, [rip + {refuse}]",
            "jmp {call_preserving}",
            ".cfi_endproc",
            admit = sym $admit,
            refuse = sym $refuse,
            call_preserving = sym $crate::system::registers::call_preserving,
        )
    };
}
pub(crate) use {admit_or, call_keeping_sse, restore_scratch, save_scratch};

/// The x87, SSE, AVX and AVX-512 state. PKRU is not part of it.
const COMPONENTS: u32 = 0b1110_0111;
const AREA_SIZE: usize = 2688;
const HEADER_OFFSET: usize = 512;
const OSXSAVE_BIT: u32 = 27;

/// Calls the function in `r11` with `rdi`, `rsi`, `rdx` and, as its fourth argument, `r10`. The
/// result comes back in `r11` and every other register is kept. This is slow: `cpuid` traps in a
/// virtual machine.
#[unsafe(naked)]
pub unsafe extern "C" fn call_preserving() {
    naked_asm!(
        ".cfi_startproc",
        save_scratch!(),
        "mov r8, rbx",
        "mov eax, 1",
        "cpuid",
        "mov rbx, r8",
        "push rcx",
        "sub rsp, {area_size}",
        "and rsp, -64",
        "bt ecx, {osxsave}",
        "jc 2f",
        "fxsave [rsp]",
        "jmp 3f",
        "2:",
        "xor edx, edx",
        ".irp word, 0, 1, 2, 3, 4, 5, 6, 7",
        "mov [rsp + {header} + 8 * \\word], rdx",
        ".endr",
        "mov eax, {components}",
        "xsave [rsp]",
        "3:",
        "mov rdx, [rbp - 24]",
        "mov rcx, r10",
        "call r11",
        "mov r11, rax",
        "bt dword ptr [rbp - 72], {osxsave}",
        "jc 4f",
        "fxrstor [rsp]",
        "jmp 5f",
        "4:",
        "xor edx, edx",
        "mov eax, {components}",
        "xrstor [rsp]",
        // A jump to the instruction above must not be a way to load PKRU.
        "cmp eax, {components}",
        "je 5f",
        "ud2",
        "5:",
        restore_scratch!(),
        "ret",
        ".cfi_endproc",
        area_size = const AREA_SIZE,
        header = const HEADER_OFFSET,
        components = const COMPONENTS,
        osxsave = const OSXSAVE_BIT,
    )
}
