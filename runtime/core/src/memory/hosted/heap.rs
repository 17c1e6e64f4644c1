//! The host's `malloc` as one of the heaps. It serves every block that the host may come to free.

use crate::memory::heap::{self, Block, Heap};
use crate::memory::space::{self, SAFE_SPACE};
use core::ptr::null_mut;

/// Allocates from the host. Like each unsafe heap, it takes the blocks of any arena.
pub struct UnsafeHeap;

/// Also takes the host's blocks, since their addresses are in no space.
pub struct SafeHeap;

impl Heap for UnsafeHeap {
    const IS_IN_REGION: bool = false;

    fn allocate(size: usize) -> Block {
        // SAFETY: always sound, as is the next.
        unsafe { libc::malloc(size) }
    }
    fn allocate_zeroed(count: usize, size: usize) -> Block {
        // SAFETY: see above.
        unsafe { libc::calloc(count, size) }
    }
    fn allocate_aligned(size: usize, align: usize) -> Block {
        let mut block = null_mut();
        // SAFETY: the pointer is valid, and stays null on failure.
        unsafe { libc::posix_memalign(&mut block, align.max(size_of::<usize>()), size) };
        block
    }
    fn allocate_aligned_zeroed(size: usize, align: usize) -> Block {
        let block = Self::allocate_aligned(size, align);
        if !block.is_null() {
            // SAFETY: the block is new, and has that size.
            unsafe { block.write_bytes(0, size) };
        }
        block
    }
    unsafe fn reallocate(block: Block, size: usize) -> Block {
        // SAFETY: the caller's promise, and the address tells the heap.
        unsafe {
            match space::in_region(block as usize) {
                true => heap::UnsafeHeap::reallocate(block, size),
                false => libc::realloc(block, size),
            }
        }
    }
    unsafe fn free(block: Block) {
        // SAFETY: as for `reallocate`.
        unsafe {
            match space::in_region(block as usize) {
                true => heap::UnsafeHeap::free(block),
                false => libc::free(block),
            }
        }
    }
    unsafe fn usable_size(block: Block) -> usize {
        // SAFETY: as for `reallocate`.
        unsafe {
            match space::in_region(block as usize) {
                true => heap::UnsafeHeap::usable_size(block),
                false => libc::malloc_usable_size(block),
            }
        }
    }
}

fn is_hosts(block: Block) -> bool {
    !block.is_null() && !SAFE_SPACE.contains(block as usize)
}

impl Heap for SafeHeap {
    const IS_IN_REGION: bool = false;

    fn allocate(size: usize) -> Block {
        heap::SafeHeap::allocate(size)
    }
    fn allocate_zeroed(count: usize, size: usize) -> Block {
        heap::SafeHeap::allocate_zeroed(count, size)
    }
    fn allocate_aligned(size: usize, align: usize) -> Block {
        heap::SafeHeap::allocate_aligned(size, align)
    }
    fn allocate_aligned_zeroed(size: usize, align: usize) -> Block {
        heap::SafeHeap::allocate_aligned_zeroed(size, align)
    }
    unsafe fn reallocate(block: Block, size: usize) -> Block {
        // SAFETY: the caller's promise, and the address tells the heap.
        unsafe {
            match is_hosts(block) {
                true => UnsafeHeap::reallocate(block, size),
                false => heap::SafeHeap::reallocate(block, size),
            }
        }
    }
    unsafe fn free(block: Block) {
        // SAFETY: as for `reallocate`.
        unsafe {
            match is_hosts(block) {
                true => UnsafeHeap::free(block),
                false => heap::SafeHeap::free(block),
            }
        }
    }
    unsafe fn usable_size(block: Block) -> usize {
        // SAFETY: as for `reallocate`.
        unsafe {
            match is_hosts(block) {
                true => UnsafeHeap::usable_size(block),
                false => heap::SafeHeap::usable_size(block),
            }
        }
    }
}
