//! What is particular to the build without domains and vaults. Its heaps are mimalloc's with
//! nothing in between, and tools/xpy/runtime.py makes `safe_malloc` a second name of mimalloc's.

use crate::memory::aligned;
use crate::memory::heap::Block;
use crate::memory::mimalloc::{self, Mimalloc};
use crate::memory::space::{
    ENTITLED_RANGE_SIZE, REGION_BASE, REGION_SIZE, SLOT_BITS, ZONE_BITS, ZONES,
};
use crate::system::sealed::Startup;
use core::arch::naked_asm;
use stockade_abi::arenas::SLOTS;
use stockade_abi::symbol;

pub use crate::memory::heap::{
    ArenaHeap, HeldHeap, IndexedHeap, ProtectedHeap, SafeHeap, UnsafeHeap,
};

#[unsafe(export_name = symbol!(runtime_plain))]
static SELECTOR: () = ();

pub fn install(_: &Startup) {}

type Free = unsafe extern "C" fn(Block);

const fn frees_of<const N: usize>(copies: [Mimalloc; N]) -> [Free; N] {
    let (mut all, mut index) = ([copies[0].free; N], 0);
    while index < N {
        all[index] = copies[index].free;
        index += 1;
    }
    all
}

static UNSAFE_FREES: [Free; SLOTS] = frees_of(mimalloc::UNSAFE);
static HELD_FREES: [Free; ZONES.len()] = frees_of(mimalloc::BY_ZONE);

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
        "cmp rax, [rip + {entitled_range_size}]",
        "jae safe_mi_free",
        "cmp rax, [rip + {region_size}]",
        "jae 2f",
        "mov ecx, [rip + {slot_bits}]",
        "shr rax, cl",
        "lea rcx, [rip + {unsafe_frees}]",
        "jmp [rcx + 8 * rax]",
        "2:",
        "mov ecx, [rip + {zone_bits}]",
        "shr rax, cl",
        "lea rcx, [rip + {held_frees}]",
        "jmp [rcx + 8 * rax]",
        ".cfi_endproc",
        zone_bits = sym ZONE_BITS,
        held_frees = sym HELD_FREES,
        alignment = const aligned::ALIGNMENT,
        free_aligned = sym aligned::free,
        region_base = sym REGION_BASE,
        slot_bits = sym SLOT_BITS,
        unsafe_frees = sym UNSAFE_FREES,
        region_size = sym REGION_SIZE,
        entitled_range_size = sym ENTITLED_RANGE_SIZE,
    )
}
