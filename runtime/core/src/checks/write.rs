//! The cold path of a check: what to do about a write that is not in the unsafe region.

use crate::memory::ownership::protected;
use crate::memory::preparation::{PREPARED, prepare};
use crate::memory::{foreign_allocator, image, space};
use crate::system::ranges::Span;
use crate::system::registers::{call_preserving, restore_scratch, save_scratch};
use crate::system::report::{Protected, Site, Violation};
use core::arch::naked_asm;
use core::cell::Cell;
use stockade_abi::symbol;

/// The thread's last write to memory that the runtime knows nothing about. If that turns out to be
/// unmapped, the fault can be given a source line.
#[thread_local]
static LAST_ADMITTED: Cell<(Span, Option<&'static Site>)> = Cell::new((Span::EMPTY, None));

/// `check_slow(address, length, site)`, which keeps every register but `r11`.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(check_slow))]
unsafe extern "C" fn check_slow() {
    naked_asm!(
        ".cfi_startproc",
        // A global allocator in C is trusted, but has checks if it was built from source.
        "cmp qword ptr fs:[{in_allocator}@tpoff], {certainly}",
        "jne 2f",
        "ret",
        "2:",
        "mov r11, rdi",
        "add r11, rsi",
        "jc 6f",
        ".irp offset, 16, 0",
        "cmp rdi, [rip + {statics} + \\offset]",
        "jb 2f",
        "cmp r11, [rip + {statics} + \\offset + 8]",
        "ja 2f",
        "ret",
        "2:",
        ".endr",
        // Offsets of thread-locals are negative, so they compare as signed numbers.
        "push rdi",
        ".cfi_adjust_cfa_offset 8",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "sub rdi, fs:[0]",
        "sub r11, fs:[0]",
        "cmp rdi, r11",
        "jg 4f",
        "lea rax, [rip + {thread_locals} - 16]",
        "3:",
        "add rax, 16",
        "cmp qword ptr [rax], 0",
        "je 4f",
        "cmp rdi, [rax]",
        "jl 3b",
        "cmp r11, [rax + 8]",
        "jg 3b",
        ".cfi_remember_state",
        "pop rax",
        ".cfi_adjust_cfa_offset -8",
        "pop rdi",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        "4:",
        ".cfi_restore_state",
        "pop rax",
        ".cfi_adjust_cfa_offset -8",
        "pop rdi",
        ".cfi_adjust_cfa_offset -8",
        // The runtime is compiled for SSE, which leaves the wider registers' upper parts alone.
        save_scratch!(),
        "sub rsp, 256",
        "and rsp, -16",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
        "movaps [rsp + 16 * \\n], xmm\\n",
        ".endr",
        "call {admit}",
        "movzx r11d, al",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
        "movaps xmm\\n, [rsp + 16 * \\n]",
        ".endr",
        restore_scratch!(),
        "test r11d, r11d",
        "jz 6f",
        "ret",
        "6:",
        "lea r11, [rip + {check}]",
        "jmp {call_preserving}",
        ".cfi_endproc",
        in_allocator = sym foreign_allocator::IN_ALLOCATOR,
        certainly = const foreign_allocator::CERTAINLY,
        statics = sym image::UNSAFE_STATICS,
        thread_locals = sym image::UNSAFE_THREAD_LOCALS,
        admit = sym admit,
        check = sym check,
        call_preserving = sym call_preserving,
    )
}

extern "C" fn admit(address: usize, length: usize, site: Option<&'static Site>) -> bool {
    let span = Span::sized(address, length);
    LAST_ADMITTED.set((span, site));
    *PREPARED && protected(span).is_none()
}

pub extern "C" fn check(address: usize, length: usize, site: Option<&Site>) {
    prepare();
    if let Some(hit) = protected(Span::sized(address, length)).filter(|_| length != 0) {
        let violation = Violation::Write {
            address,
            length,
            hit,
            site,
        };
        violation.report();
    }
}

/// The checked write that explains a fault on the unmapped `address`, if there is one.
pub fn unmapped_write(address: usize) -> Option<Violation<'static>> {
    let (span, site) = LAST_ADMITTED.get();
    span.contains(address).then(|| Violation::Write {
        address: span.start,
        length: span.len(),
        hit: Protected::Unmapped,
        site,
    })
}

#[unsafe(export_name = symbol!(check_free))]
extern "C" fn check_free(address: usize, site: Option<&Site>) {
    if !space::in_region(address) && address != 0 {
        Violation::Free { address, site }.report();
    }
}
