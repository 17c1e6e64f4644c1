//! The safe and the unsafe heap: two copies of mimalloc that share nothing. The build prefixes
//! their symbols, and `heap_system` confines each to its own space.

use super::space::in_region;
use crate::report::Violation;
use core::ffi::c_void;

pub type Block = *mut c_void;

/// What `malloc` guarantees for a block of at least this size.
pub const NATURAL_ALIGNMENT: usize = 16;

pub trait Heap {
    const IS_IN_REGION: bool;

    fn allocate(size: usize) -> Block;
    fn allocate_zeroed(count: usize, size: usize) -> Block;
    /// Returns null unless `align` is a power of two.
    fn allocate_aligned(size: usize, align: usize) -> Block;
    fn allocate_aligned_zeroed(size: usize, align: usize) -> Block;
    /// # Safety
    /// `block` must be null or a live block of this heap, as for the two functions below.
    unsafe fn reallocate(block: Block, size: usize) -> Block;
    unsafe fn free(block: Block);
    unsafe fn usable_size(block: Block) -> usize;
}

macro_rules! heap {
    ($name:ident, $prefix:literal, $in_region:literal, $vet:expr) => {
        pub struct $name;

        const _: () = {
            unsafe extern "C" {
                #[link_name = concat!($prefix, "mi_malloc")]
                safe fn malloc(size: usize) -> Block;
                #[link_name = concat!($prefix, "mi_calloc")]
                safe fn calloc(count: usize, size: usize) -> Block;
                #[link_name = concat!($prefix, "mi_malloc_aligned")]
                safe fn malloc_aligned(size: usize, align: usize) -> Block;
                #[link_name = concat!($prefix, "mi_zalloc_aligned")]
                safe fn zalloc_aligned(size: usize, align: usize) -> Block;
                #[link_name = concat!($prefix, "mi_realloc")]
                fn realloc(block: Block, size: usize) -> Block;
                #[link_name = concat!($prefix, "mi_free")]
                fn free(block: Block);
                #[link_name = concat!($prefix, "mi_usable_size")]
                fn usable_size(block: Block) -> usize;
            }

            impl Heap for $name {
                const IS_IN_REGION: bool = $in_region;

                fn allocate(size: usize) -> Block {
                    $vet(malloc(size))
                }
                fn allocate_zeroed(count: usize, size: usize) -> Block {
                    $vet(calloc(count, size))
                }
                fn allocate_aligned(size: usize, align: usize) -> Block {
                    $vet(malloc_aligned(size, align))
                }
                fn allocate_aligned_zeroed(size: usize, align: usize) -> Block {
                    $vet(zalloc_aligned(size, align))
                }
                unsafe fn reallocate(block: Block, size: usize) -> Block {
                    // SAFETY: the caller's promise.
                    $vet(unsafe { realloc(block, size) })
                }
                unsafe fn free(block: Block) {
                    // SAFETY: the caller's promise.
                    unsafe { free(block) }
                }
                unsafe fn usable_size(block: Block) -> usize {
                    // SAFETY: the caller's promise.
                    unsafe { usable_size(block) }
                }
            }
        };
    };
}

heap!(SafeHeap, "safe_", false, core::convert::identity);
heap!(UnsafeHeap, "unsafe_", true, vet);

/// The unsafe heap's free lists lie where a bug can rewrite them.
#[inline(always)]
fn vet(block: Block) -> Block {
    if !in_region(block as usize) && !block.is_null() {
        corrupted();
    }
    block
}

#[cold]
fn corrupted() -> ! {
    Violation::Other("a corrupted free list led the unsafe heap out of its region").abort()
}

/// Does the work of mimalloc's constructor, which would run without access to safe memory.
pub fn start() {
    unsafe extern "C" {
        safe fn safe__mi_auto_process_init();
        safe fn unsafe__mi_auto_process_init();
    }
    safe__mi_auto_process_init();
    unsafe__mi_auto_process_init();
}
