//! The commonest allocation functions, for programs that have no private heaps to divert them to.
//! The build adds `__stockade_direct_safe_malloc`, as a second name of the safe heap's `malloc`.

use crate::memory::aligned;
use crate::memory::heap::{Block, Heap, SafeHeap, UnsafeHeap};
use crate::memory::space::in_region;
use core::arch::naked_asm;

/// The passes call this only with an alignment that `malloc` gives.
#[unsafe(no_mangle)]
extern "C" fn __stockade_direct_unsafe_alloc(size: usize, _align: usize) -> Block {
    UnsafeHeap::allocate(size)
}

/// A trusted caller passes null or a live block, and its address tells its heap. Compiled from
/// Rust, this takes two more instructions and a second jump, which a linked list notices.
// SAFETY: it keeps the argument and the stack as they are, for a function of the same type.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn __stockade_direct_free(block: Block) {
    naked_asm!(
        ".cfi_startproc",
        "test edi, {alignment} - 1",
        "jz {free_aligned}",
        "mov rax, rdi",
        "sub rax, [rip + __stockade_region_base]",
        "cmp rax, [rip + __stockade_region_size]",
        "jae safe_mi_free",
        "jmp unsafe_mi_free",
        ".cfi_endproc",
        alignment = const aligned::ALIGNMENT,
        free_aligned = sym aligned::free,
    )
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __stockade_direct_realloc(block: Block, size: usize) -> Block {
    // SAFETY: as for `__stockade_direct_free`.
    unsafe {
        match in_region(block as usize) {
            true => UnsafeHeap::reallocate(block, size),
            false => SafeHeap::reallocate(block, size),
        }
    }
}
