//! What is particular to the build without domains and vaults. Its heaps are mimalloc's with
//! nothing in between, and tools/xpy/runtime.py makes `safe_malloc` a second name of mimalloc's.

use crate::memory::heap::Block;
use crate::memory::space::{REGION_BASE, REGION_SIZE, SLOT_BITS, SUSPECT_RANGE_SIZE};
use crate::memory::{aligned, mimalloc};
use crate::system::sealed::Startup;
use core::arch::naked_asm;
use stockade_abi::arenas::SLOTS;
use stockade_abi::symbol;

pub use crate::memory::heap::{ArenaHeap, HeldHeap, SafeHeap, UnsafeHeap};

#[unsafe(export_name = symbol!(runtime_plain))]
static SELECTOR: () = ();

pub fn install(_: &Startup) {}

static UNSAFE_FREES: [unsafe extern "C" fn(Block); SLOTS] = {
    let (mut all, mut slot) = ([mimalloc::UNSAFE[0].free; SLOTS], 0);
    while slot < SLOTS {
        all[slot] = mimalloc::UNSAFE[slot].free;
        slot += 1;
    }
    all
};

/// `heap::free_any`. Compiled from Rust, it takes two more instructions and a second jump, which
/// a linked list notices.
// SAFETY: it keeps the argument and the stack as they are, for a function of the same type.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(free))]
unsafe extern "C" fn free(block: Block) {
    naked_asm!(
        ".cfi_startproc",
        "test edi, {alignment} - 1",
        "jz {free_aligned}",
        "mov rax, rdi",
        "sub rax, [rip + {region_base}]",
        "cmp rax, [rip + {suspect_range_size}]",
        "jae safe_mi_free",
        "cmp rax, [rip + {region_size}]",
        "jae held_mi_free",
        "mov ecx, [rip + {slot_bits}]",
        "shr rax, cl",
        "lea rcx, [rip + {unsafe_frees}]",
        "jmp [rcx + 8 * rax]",
        ".cfi_endproc",
        alignment = const aligned::ALIGNMENT,
        free_aligned = sym aligned::free,
        region_base = sym REGION_BASE,
        slot_bits = sym SLOT_BITS,
        unsafe_frees = sym UNSAFE_FREES,
        region_size = sym REGION_SIZE,
        suspect_range_size = sym SUSPECT_RANGE_SIZE,
    )
}
