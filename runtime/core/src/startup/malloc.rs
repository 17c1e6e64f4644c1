//! `malloc` and its family, for each heap, under the runtime's own names. Each build defines `safe_malloc` and the trusted `free`.

use super::build::{ArenaHeap, HeldHeap, IndexedHeap, ProtectedHeap, SafeHeap, UnsafeHeap};
use crate::memory::heap::{Block, Heap, NATURAL_ALIGNMENT};
use crate::memory::mimalloc::for_rust_arenas;
use crate::memory::space::class_of;
use crate::system::sys;
use core::ffi::c_int;
use core::ptr::null_mut;
use stockade_abi::{Class, symbol};

pub fn or_errno(block: Block) -> Block {
    if block.is_null() {
        sys::set_errno(libc::ENOMEM);
    }
    block
}

/// glibc rounds an alignment up to a power of two, so programs rely on that.
pub fn memalign<H: Heap>(align: usize, size: usize) -> Block {
    let Some(align) = align.checked_next_power_of_two() else {
        sys::set_errno(libc::EINVAL);
        return null_mut();
    };
    or_errno(H::allocate_aligned(size, align))
}

pub fn posix_memalign<H: Heap>(out: &mut Block, align: usize, size: usize) -> c_int {
    if !align.is_power_of_two() || align < size_of::<usize>() {
        return libc::EINVAL;
    }
    let block = H::allocate_aligned(size, align);
    if block.is_null() {
        return libc::ENOMEM;
    }
    *out = block;
    0
}

macro_rules! allocation_functions {
    ($heap:ty, $prefix:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!($prefix, "calloc"))]
            extern "C" fn calloc(count: usize, size: usize) -> Block {
                <$heap>::allocate_zeroed(count, size)
            }

            #[unsafe(export_name = concat!($prefix, "memalign"))]
            extern "C" fn aligned(align: usize, size: usize) -> Block {
                memalign::<$heap>(align, size)
            }

            #[unsafe(export_name = concat!($prefix, "aligned_alloc"))]
            extern "C" fn aligned_alloc(align: usize, size: usize) -> Block {
                memalign::<$heap>(align, size)
            }

            #[unsafe(export_name = concat!($prefix, "posix_memalign"))]
            extern "C" fn aligned_into(out: &mut Block, align: usize, size: usize) -> c_int {
                posix_memalign::<$heap>(out, align, size)
            }
        };
    };
}

allocation_functions!(SafeHeap, symbol!(safe_prefix));
allocation_functions!(HeldHeap, symbol!(held_prefix));

#[unsafe(export_name = concat!(symbol!(held_prefix), "malloc"))]
extern "C" fn held_malloc(size: usize) -> Block {
    HeldHeap::allocate(size)
}

/// Any block is aligned for a word, so most calls need only the first test.
fn is_naturally_aligned(size: usize, align: usize) -> bool {
    if align <= align_of::<usize>() {
        return true;
    }
    core::hint::cold_path();
    align <= NATURAL_ALIGNMENT && align <= size
}

macro_rules! rust_functions {
    ($heap:ty, $plain:expr, $zeroed:expr) => {
        const _: () = {
            #[unsafe(export_name = $plain)]
            extern "C" fn plain(size: usize, align: usize) -> Block {
                match is_naturally_aligned(size, align) {
                    true => <$heap>::allocate(size),
                    false => <$heap>::allocate_aligned(size, align),
                }
            }

            #[unsafe(export_name = $zeroed)]
            extern "C" fn zeroed(size: usize, align: usize) -> Block {
                match is_naturally_aligned(size, align) {
                    true => <$heap>::allocate_zeroed(1, size),
                    false => <$heap>::allocate_aligned_zeroed(size, align),
                }
            }
        };
    };
}

rust_functions!(HeldHeap, symbol!(held_alloc), symbol!(held_alloc_zeroed));
rust_functions!(
    UnsafeHeap,
    symbol!(unsafe_alloc),
    symbol!(unsafe_alloc_zeroed)
);

/// C's functions serve a global allocator that wraps them.
macro_rules! arena_functions {
    ($number:literal) => {
        arena_functions!(
            ArenaHeap<$number>,
            concat!(symbol!(arena_prefix), $number, "_")
        );
    };
    ($heap:ty, $prefix:expr) => {
        allocation_functions!($heap, $prefix);
        rust_functions!(
            $heap,
            concat!($prefix, "alloc"),
            concat!($prefix, "alloc_zeroed")
        );
        const _: () = {
            #[unsafe(export_name = concat!($prefix, "malloc"))]
            extern "C" fn malloc(size: usize) -> Block {
                <$heap>::allocate(size)
            }
        };
    };
}

for_rust_arenas!(arena_functions);
arena_functions!(IndexedHeap, concat!(symbol!(arena_prefix), "11_"));
arena_functions!(ProtectedHeap, concat!(symbol!(arena_prefix), "12_"));

#[unsafe(export_name = symbol!(realloc))]
unsafe extern "C" fn realloc_for_trusted(block: Block, size: usize) -> Block {
    // SAFETY: a trusted caller passes null or a live block, and its address tells its heap.
    unsafe {
        match class_of(block as usize) {
            Class::Unsafe => UnsafeHeap::reallocate(block, size),
            Class::Held => HeldHeap::reallocate(block, size),
            Class::Safe => SafeHeap::reallocate(block, size),
        }
    }
}

/// The same, but a new block is held.
#[unsafe(export_name = symbol!(held_realloc))]
unsafe extern "C" fn held_realloc(block: Block, size: usize) -> Block {
    match block.is_null() {
        true => HeldHeap::allocate(size),
        // SAFETY: the same contract.
        false => unsafe { realloc_for_trusted(block, size) },
    }
}
