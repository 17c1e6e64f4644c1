//! libc's own names for the heap functions, which an executable gives to its unsafe heap.

use super::build::{HeldHeap, SafeHeap, UnsafeHeap};
use super::malloc::{self, or_errno};
use crate::hooks::destructors;
use crate::memory::heap::{Block, Heap};
use crate::memory::space::{SAFE_SPACE, class_of, in_region};
use crate::system::layout::PAGE;
use crate::system::report::Violation;
use crate::system::sys;
use core::ffi::c_int;
use core::ptr::null_mut;
use stockade_abi::Class;

#[unsafe(no_mangle)]
extern "C" fn malloc(size: usize) -> Block {
    UnsafeHeap::allocate(size)
}

#[unsafe(no_mangle)]
extern "C" fn calloc(count: usize, size: usize) -> Block {
    destructors::lend_record(count, size)
        .unwrap_or_else(|| UnsafeHeap::allocate_zeroed(count, size))
}

#[unsafe(no_mangle)]
extern "C" fn memalign(align: usize, size: usize) -> Block {
    malloc::memalign::<UnsafeHeap>(align, size)
}

#[unsafe(no_mangle)]
extern "C" fn aligned_alloc(align: usize, size: usize) -> Block {
    malloc::memalign::<UnsafeHeap>(align, size)
}

#[unsafe(no_mangle)]
extern "C" fn posix_memalign(out: &mut Block, align: usize, size: usize) -> c_int {
    malloc::posix_memalign::<UnsafeHeap>(out, align, size)
}

/// Whether untrusted code may release `block`.
fn is_unsafe_block(block: Block) -> bool {
    let address = block as usize;
    if !in_region(address) && address != 0 {
        refuse(block);
        return false;
    }
    true
}

#[cold]
fn refuse(block: Block) {
    if !destructors::is_record(block) {
        let (address, site) = (block as usize, None);
        Violation::Free { address, site }.report();
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(block: Block) {
    if is_unsafe_block(block) {
        // SAFETY: a wrong address in the region can only damage the region.
        unsafe { UnsafeHeap::free(block) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(block: Block, size: usize) -> Block {
    if !is_unsafe_block(block) {
        return or_errno(null_mut());
    }
    // SAFETY: as for `free`.
    unsafe {
        // glibc frees the block, where mimalloc would return an empty one.
        if size == 0 && !block.is_null() {
            UnsafeHeap::free(block);
            return null_mut();
        }
        UnsafeHeap::reallocate(block, size)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn reallocarray(block: Block, count: usize, size: usize) -> Block {
    match count.checked_mul(size) {
        // SAFETY: the same contract.
        Some(total) => unsafe { realloc(block, total) },
        None => or_errno(null_mut()),
    }
}

#[unsafe(no_mangle)]
extern "C" fn valloc(size: usize) -> Block {
    malloc::memalign::<UnsafeHeap>(PAGE, size)
}

#[unsafe(no_mangle)]
extern "C" fn pvalloc(size: usize) -> Block {
    valloc(sys::pages(0, size).len())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn malloc_usable_size(block: Block) -> usize {
    // SAFETY: this only reads, and the caller passes null or a live block.
    unsafe {
        match block as usize {
            address if SAFE_SPACE.contains(address) => SafeHeap::usable_size(block),
            address if class_of(address) == Class::Held => HeldHeap::usable_size(block),
            _ => UnsafeHeap::usable_size(block),
        }
    }
}
