//! The gate of a domain: one `wrpkru` each way, and no system call.
//!
//! The host's registers wait on its own stack, and all that finds them again is in the record. The
//! thread pointer changes first on the way in and last on the way out, so a signal handler that
//! sees the host's knows that nothing else has changed.

use super::instance::{Instance, OFFSET_MASK, OWN_OFFSET, RECORDS};
use crate::system::keys::SHARED_READ_ONLY;
use core::arch::{asm, naked_asm};
use core::mem::offset_of;
use stockade_abi::symbol;

/// The values of a thread's selector, which tell the kernel whether to trap its system calls.
pub const ALLOW_CALLS: u8 = 0;
pub const TRAP_CALLS: u8 = 1;

const SAVED_REGISTERS: usize = 6;

macro_rules! save_registers {
    () => {
        ".irp register, rbp, rbx, r12, r13, r14, r15\n push \\register\n .endr"
    };
}

macro_rules! restore_registers {
    () => {
        ".irp register, r15, r14, r13, r12, rbx, rbp\n pop \\register\n .endr"
    };
}

/// Lays out a stack on which [`enter`] will call `function`, and returns its pointer.
///
/// # Safety
/// `top` must be the aligned end of zeroed memory.
pub unsafe fn first_frame(top: usize, function: extern "C" fn() -> !) -> usize {
    // Above the function's address is the null return address at which backtraces end.
    let return_address = top - 2 * size_of::<usize>();
    // SAFETY: the caller's promise.
    unsafe { *(return_address as *mut usize) = function as usize };
    return_address - SAVED_REGISTERS * size_of::<usize>()
}

#[unsafe(naked)]
pub unsafe extern "C" fn enter(instance: &Instance) {
    naked_asm!(
        save_registers!(),
        "push rax",
        "stmxcsr [rsp]",
        "fnstcw [rsp + 4]",
        "mov [rdi + {host_stack_pointer}], rsp",
        "rdfsbase rax",
        "mov [rdi + {host_thread_pointer}], rax",
        "xor ecx, ecx",
        "rdpkru",
        "mov [rdi + {host_rights}], eax",
        "mov rax, [rdi + {thread_pointer}]",
        "wrfsbase rax",
        "mov rax, [rdi + {selector}]",
        "mov byte ptr [rax], {trap_calls}",
        "mov eax, [rdi + {rights}]",
        "wrpkru",
        "test al, {shared_read_only}",
        "jz 2f",
        "cmp eax, [rdi + {rights}]",
        "jne 2f",
        "mov rsp, [rdi + {stack_pointer}]",
        restore_registers!(),
        "ret",
        "2:",
        "ud2",
        host_stack_pointer = const offset_of!(Instance, host_stack_pointer),
        host_thread_pointer = const offset_of!(Instance, host_thread_pointer),
        host_rights = const offset_of!(Instance, host_rights),
        thread_pointer = const offset_of!(Instance, thread_pointer),
        stack_pointer = const offset_of!(Instance, stack_pointer),
        selector = const offset_of!(Instance, selector),
        rights = const offset_of!(Instance, rights),
        trap_calls = const TRAP_CALLS,
        shared_read_only = const SHARED_READ_ONLY,
    )
}

/// Returns from the host's call of [`enter`], and itself returns at the next one.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(domain_yield))]
unsafe extern "C" fn domain_yield() {
    naked_asm!(
        save_registers!(),
        "mov edi, fs:[{own_offset}@tpoff]",
        "and edi, {offset_mask}",
        "add rdi, [rip + {records}]",
        "mov eax, [rdi + {host_rights}]",
        "xor ecx, ecx",
        "xor edx, edx",
        "jmp {leave}",
        own_offset = sym OWN_OFFSET,
        offset_mask = const OFFSET_MASK,
        records = sym RECORDS,
        host_rights = const offset_of!(Instance, host_rights),
        leave = sym leave,
    )
}

/// Takes the record in `rdi`, the host's rights in `eax`, and 0 in `ecx` and `edx`. If they are not
/// the running instance's, the `ud2` ends that instance.
#[unsafe(naked)]
pub unsafe extern "C" fn leave() {
    naked_asm!(
        "wrpkru",
        "sub rdi, [rip + {records}]",
        "and edi, {offset_mask}",
        "add rdi, [rip + {records}]",
        "cmp eax, [rdi + {host_rights}]",
        "jne 2f",
        "rdfsbase rax",
        "cmp rax, [rdi + {thread_pointer}]",
        "jne 2f",
        "mov [rdi + {stack_pointer}], rsp",
        "mov rsp, [rdi + {host_stack_pointer}]",
        "mov rax, [rdi + {selector}]",
        "mov byte ptr [rax], {allow_calls}",
        "mov rax, [rdi + {host_thread_pointer}]",
        "wrfsbase rax",
        "cld",
        "ldmxcsr [rsp]",
        "fldcw [rsp + 4]",
        "pop rax",
        restore_registers!(),
        "ret",
        "2:",
        "ud2",
        records = sym RECORDS,
        offset_mask = const OFFSET_MASK,
        host_stack_pointer = const offset_of!(Instance, host_stack_pointer),
        host_thread_pointer = const offset_of!(Instance, host_thread_pointer),
        host_rights = const offset_of!(Instance, host_rights),
        thread_pointer = const offset_of!(Instance, thread_pointer),
        stack_pointer = const offset_of!(Instance, stack_pointer),
        selector = const offset_of!(Instance, selector),
        allow_calls = const ALLOW_CALLS,
    )
}

/// Makes a system call with other rights, under which this stack may be read-only.
#[unsafe(naked)]
pub unsafe extern "C" fn call_with_rights(
    number: usize,
    arguments: &[usize; 6],
    rights: u32,
) -> isize {
    naked_asm!(
        "push rbx",
        "push rbp",
        "mov r11, rdi",
        "mov ebp, edx",
        "xor ecx, ecx",
        "rdpkru",
        "mov ebx, eax",
        "mov eax, ebp",
        "mov rbp, [rsi + 16]",
        "mov rdi, [rsi]",
        "mov r10, [rsi + 24]",
        "mov r8, [rsi + 32]",
        "mov r9, [rsi + 40]",
        "mov rsi, [rsi + 8]",
        "wrpkru",
        "mov rdx, rbp",
        "mov rax, r11",
        "syscall",
        "mov rbp, rax",
        "mov eax, ebx",
        "xor ecx, ecx",
        "xor edx, edx",
        "wrpkru",
        "mov rax, rbp",
        "pop rbp",
        "pop rbx",
        "ret",
    )
}

/// How much code from the start of [`return_from_signal`] the kernel must exempt from trapping.
pub const EXEMPT_SIZE: usize = 12;

/// libc's own return from a handler would be trapped.
#[unsafe(naked)]
pub unsafe extern "C" fn return_from_signal(context: *mut libc::ucontext_t) -> ! {
    naked_asm!(
        "mov rsp, rdi",
        "mov eax, {number}",
        "syscall",
        "ud2",
        number = const libc::SYS_rt_sigreturn,
    )
}

/// # Safety
/// The kernel must allow the instruction.
pub unsafe fn read_thread_pointer() -> usize {
    let pointer;
    // SAFETY: the caller's promise.
    unsafe { asm!("rdfsbase {}", out(reg) pointer, options(nostack)) };
    pointer
}

/// # Safety
/// As above, and the caller must not keep the address of a thread-local across the call.
pub unsafe fn write_thread_pointer(pointer: usize) {
    // SAFETY: the caller's promise.
    unsafe { asm!("wrfsbase {}", in(reg) pointer, options(nostack)) };
}
