//! The commonest allocation functions, for programs that have no private heaps to divert them to.

use crate::memory::heap::{Block, Heap, SafeHeap, UnsafeHeap};
use crate::memory::space::in_region;

#[unsafe(no_mangle)]
extern "C" fn __stockade_direct_safe_malloc(size: usize) -> Block {
    SafeHeap::allocate(size)
}

/// The passes call this only with an alignment that `malloc` gives.
#[unsafe(no_mangle)]
extern "C" fn __stockade_direct_unsafe_alloc(size: usize, _align: usize) -> Block {
    UnsafeHeap::allocate(size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __stockade_direct_free(block: Block) {
    // SAFETY: a trusted caller passes null or a live block, and its address tells its heap.
    unsafe {
        match in_region(block as usize) {
            true => UnsafeHeap::free(block),
            false => SafeHeap::free(block),
        }
    }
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
