//! `longjmp` across gates, which must undo what the gates in between have done.

use super::next;
use super::signals::alternate;
use crate::gates;
use crate::gates::Landing;
use crate::system::keys;
use core::arch::{asm, naked_asm};
use core::ffi::{c_int, c_void};

/// glibc's `jmp_buf`, whose layout is part of its ABI.
#[derive(Clone, Copy)]
#[repr(C)]
struct JumpBuffer {
    /// `rbx`, `rbp`, `r12` to `r15`, `rsp` and `rip`.
    registers: [usize; 8],
    has_mask: c_int,
    mask: u64,
}

const RBP: usize = 1;
const RSP: usize = 6;
const RIP: usize = 7;

/// Reverses glibc's scrambling of saved pointers with a secret in the thread's control block.
fn unscramble(word: usize) -> usize {
    let secret: usize;
    // SAFETY: this only reads the control block.
    unsafe { asm!("mov {}, fs:[0x30]", out(reg) secret, options(nostack, readonly)) };
    word.rotate_right(17) ^ secret
}

/// Returns if the jump crosses no gate, for libc to make it.
unsafe fn jump_across_gates(buffer: *const c_void, value: c_int) {
    // SAFETY: the caller passes a buffer that `setjmp` filled, which is read with its own rights.
    let mut buffer = unsafe { buffer.cast::<JumpBuffer>().read() };
    for index in [RBP, RSP, RIP] {
        buffer.registers[index] = unscramble(buffer.registers[index]);
    }
    let _access = keys::open();
    let deny = match gates::abandon_frames(buffer.registers[RSP]) {
        Landing::NoGateBetween => return,
        Landing::SafeStack => 0,
        Landing::NativeStack => *keys::DENY,
    };
    if buffer.has_mask != 0 {
        crate::system::sys::swap_signal_mask(buffer.mask);
    }
    // SAFETY: the target frame is live, and gets the rights that go with its stack.
    unsafe { resume(&buffer.registers, if value == 0 { 1 } else { value }, deny) }
}

/// Loads `registers`, and only then takes the rights in `deny` away.
#[unsafe(naked)]
unsafe extern "C" fn resume(registers: &[usize; 8], value: c_int, deny: u32) -> ! {
    naked_asm!(
        "mov rbx, [rdi]",
        "mov rbp, [rdi + 8]",
        "mov r12, [rdi + 16]",
        "mov r13, [rdi + 24]",
        "mov r14, [rdi + 32]",
        "mov r15, [rdi + 40]",
        "mov r8, [rdi + 56]",
        "mov rsp, [rdi + 48]",
        "test edx, edx",
        "jz 2f",
        gates::close_key!(),
        "2:",
        "mov eax, esi",
        "jmp r8",
        deny = sym keys::DENY,
        tampered = sym gates::tampered,
    )
}

/// libc lets a jump go down the stack only from the signal stack that the kernel knows.
fn checked_jump() -> unsafe extern "C" fn(*const c_void, c_int) -> ! {
    match alternate::current().is_in_use(crate::system::sys::stack_pointer()) {
        true => next::siglongjmp(),
        false => next::__longjmp_chk(),
    }
}

macro_rules! jumps {
    ($($($name:ident),* = $libc:path;)*) => {$($(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(buffer: *const c_void, value: c_int) -> ! {
            // SAFETY: the caller follows the contract of `longjmp`.
            unsafe {
                jump_across_gates(buffer, value);
                $libc()(buffer, value)
            }
        }
    )*)*};
}

jumps! {
    longjmp, _longjmp, siglongjmp = next::siglongjmp;
    __longjmp_chk = checked_jump;
}
