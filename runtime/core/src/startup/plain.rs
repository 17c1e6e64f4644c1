//! What is particular to the build without domains and vaults. Its heaps are mimalloc's with
//! nothing in between, and tools/xpy/runtime.py makes `safe_malloc` a second name of mimalloc's.

use crate::memory::aligned;
use crate::memory::heap::Block;
use crate::memory::mimalloc;
use crate::memory::space::{ENTITLED_RANGE_SIZE, REGION_BASE, REGION_SIZE, SLOT_BITS, ZONE_BITS};
use crate::system::sealed::Startup;
use core::arch::naked_asm;
use stockade_abi::symbol;

pub use crate::memory::heap::{
    ArenaHeap, HeldHeap, IndexedHeap, ProtectedHeap, SafeHeap, UnsafeHeap,
};

#[unsafe(export_name = symbol!(runtime_plain))]
static SELECTOR: () = ();

pub fn install(_: &Startup) {}

/// `heap::free_any`. Compiled from Rust, it takes two more instructions and a second jump, which
/// a linked list notices.
// SAFETY: it keeps the stack as it is, and jumps to a function with the arguments that it takes.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(free))]
unsafe extern "C" fn free(block: Block) {
    naked_asm!(
        ".cfi_startproc",
        "test edi, {alignment} - 1",
        "jz {free_aligned}",
        "mov rax, rdi",
        "sub rax, [rip + {region_base}]",
        "cmp rax, [rip + {entitled_range_size}]",
        "jae safe_mi_free",
        "mov rsi, rdi",
        "cmp rax, [rip + {region_size}]",
        "jae 2f",
        "mov ecx, [rip + {slot_bits}]",
        "shr rax, cl",
        "lea rcx, [rip + {by_slot}]",
        "mov rdi, [rcx + 8 * rax]",
        "jmp checked_mi_free",
        "2:",
        "mov ecx, [rip + {zone_bits}]",
        "shr rax, cl",
        "lea rcx, [rip + {by_zone}]",
        "mov rdi, [rcx + 8 * rax]",
        "jmp checked_mi_free",
        ".cfi_endproc",
        zone_bits = sym ZONE_BITS,
        by_zone = sym mimalloc::BY_ZONE,
        alignment = const aligned::ALIGNMENT,
        free_aligned = sym aligned::free,
        region_base = sym REGION_BASE,
        slot_bits = sym SLOT_BITS,
        by_slot = sym mimalloc::BY_SLOT,
        region_size = sym REGION_SIZE,
        entitled_range_size = sym ENTITLED_RANGE_SIZE,
    )
}
