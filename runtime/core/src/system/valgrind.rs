//! Tells whether the program runs under valgrind.

use core::arch::asm;

pub fn is_running() -> bool {
    const RUNNING_ON_VALGRIND: usize = 0x1001;
    let (request, mut depth) = ([RUNNING_ON_VALGRIND, 0, 0, 0, 0, 0], 0_usize);
    // SAFETY: on a CPU the rotations add up to nothing. Valgrind takes them for a request.
    unsafe {
        asm!(
            ".irp bits, 3, 13, 61, 51",
            "rol rdi, \\bits",
            ".endr",
            "xchg rbx, rbx",
            in("rax") &request,
            inout("rdx") depth,
            options(nostack, readonly),
        );
    }
    depth != 0
}
