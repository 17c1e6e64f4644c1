//! The safe, the held and the unsafe heap: three copies of mimalloc that share nothing. The build
//! prefixes their symbols, and `heap_system` confines each to its own space.

use super::preparation::prepare;
use super::space::{Space, in_region};
use super::{aligned, reservation};
use crate::system::keys;
use crate::system::layout::KIB;
use crate::system::lock::lock;
use crate::system::report::Violation;
use crate::system::sys::is_defined;
use core::ffi::{c_int, c_long};
use stockade_abi::symbol;

pub use aligned::Block;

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
    ($name:ident, $prefix:literal, $space:expr, $vet:expr) => {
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
                const IS_IN_REGION: bool = matches!($space, Space::UNSAFE);

                fn allocate(size: usize) -> Block {
                    $vet(move || malloc(size))
                }
                fn allocate_zeroed(count: usize, size: usize) -> Block {
                    $vet(move || calloc(count, size))
                }
                fn allocate_aligned(size: usize, align: usize) -> Block {
                    match align < aligned::ALIGNMENT {
                        true => $vet(move || malloc_aligned(size, align)),
                        false => aligned::allocate($space, size, align),
                    }
                }
                fn allocate_aligned_zeroed(size: usize, align: usize) -> Block {
                    match align < aligned::ALIGNMENT {
                        true => $vet(move || zalloc_aligned(size, align)),
                        false => aligned::allocate($space, size, align),
                    }
                }
                unsafe fn reallocate(block: Block, size: usize) -> Block {
                    // SAFETY: the caller's promise.
                    unsafe {
                        match aligned::is_own(block) {
                            true => move_aligned::<Self>(block, size),
                            false => $vet(move || realloc(block, size)),
                        }
                    }
                }
                unsafe fn free(block: Block) {
                    // SAFETY: the caller's promise.
                    unsafe {
                        match aligned::is_own(block) {
                            true => aligned::free(block),
                            false => free(block),
                        }
                    }
                }
                unsafe fn usable_size(block: Block) -> usize {
                    match aligned::is_own(block) {
                        true => aligned::usable_size(block),
                        // SAFETY: the caller's promise.
                        false => unsafe { usable_size(block) },
                    }
                }
            }
        };
    };
}

heap!(SafeHeap, "safe_", Space::SAFE, trust);
heap!(HeldHeap, "held_", Space::HELD, vet_held);
heap!(UnsafeHeap, "unsafe_", Space::UNSAFE, vet);

/// # Safety
/// `block` must be null, or a live block of one of the heaps. Its address tells which.
#[inline(always)]
pub unsafe extern "C" fn free_any<Safe: Heap, Held: Heap, Unsafe: Heap>(block: Block) {
    // SAFETY: the caller's promise.
    unsafe {
        match Space::of(block as usize) {
            Space::UNSAFE => Unsafe::free(block),
            Space::HELD => Held::free(block),
            _ => Safe::free(block),
        }
    }
}

/// As in glibc, the new block has only the natural alignment.
#[inline(never)]
unsafe fn move_aligned<H: Heap>(block: Block, size: usize) -> Block {
    let moved = H::allocate(size);
    if !moved.is_null() && !block.is_null() {
        // SAFETY: the caller passes a live block, and the new one has `size` bytes.
        unsafe {
            moved.copy_from(block, size.min(aligned::usable_size(block)));
            aligned::free(block);
        }
    }
    moved
}

#[inline(always)]
fn trust(allocate: impl Fn() -> Block) -> Block {
    allocate()
}

/// The unsafe heap's free lists lie where a bug can rewrite them.
#[inline(always)]
fn vet(allocate: impl Fn() -> Block) -> Block {
    let block = allocate();
    match in_region(block as usize) {
        true => block,
        false => recover(block, allocate),
    }
}

/// Both heaps count against one limit, and a heap that meets it frees only its own spare pages.
#[cold]
#[inline(never)]
fn recover(mut block: Block, allocate: impl Fn() -> Block) -> Block {
    unsafe extern "C" {
        safe fn safe_mi_collect(force: bool);
    }
    if block.is_null() && !keys::in_domain() && reservation::is_given_up() {
        let access = keys::open();
        safe_mi_collect(true);
        drop(access);
        block = allocate();
    }
    if !in_region(block as usize) && !block.is_null() {
        corrupted();
    }
    block
}

/// So do the held heap's, for a write through a stale pointer.
#[inline(always)]
fn vet_held(allocate: impl Fn() -> Block) -> Block {
    let block = allocate();
    if Space::of(block as usize) != Space::HELD && !block.is_null() {
        Violation::Other("a corrupted free list led the held heap out of its space").abort();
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
        safe fn held__mi_auto_process_init();
        safe fn unsafe__mi_auto_process_init();
    }
    safe__mi_auto_process_init();
    unsafe__mi_auto_process_init();
    if is_defined!(symbol!(has_held_heap)) {
        held__mi_auto_process_init();
    }
    if reservation::is_given_up() {
        fit_to_limit();
    }
}

/// Numbers in `mi_option_e` of the pinned version.
const DISALLOW_ARENA_ALLOC: c_int = 26;
const ARENA_MAX_OBJECT_KIB: c_int = 45;

fn set_option(option: c_int, value: usize) {
    unsafe extern "C" {
        safe fn safe_mi_option_set(option: c_int, value: c_long);
        safe fn held_mi_option_set(option: c_int, value: c_long);
        safe fn unsafe_mi_option_set(option: c_int, value: c_long);
    }
    let _access = keys::open();
    safe_mi_option_set(option, value as c_long);
    held_mi_option_set(option, value as c_long);
    unsafe_mi_option_set(option, value as c_long);
}

/// Makes the process fit a limit on its address space that is new. Returns whether there is one.
pub fn follow_limit() -> bool {
    prepare();
    let is_news = reservation::follow_limit(&lock());
    if reservation::is_given_up() {
        fit_to_limit();
    }
    is_news
}

/// An arena is never unmapped, so large blocks stay out of them where mappings are counted.
pub fn fit_to_limit() {
    set_option(ARENA_MAX_OBJECT_KIB, aligned::ALIGNMENT / KIB);
}

/// Has the heaps map each of their pages when they need it, instead of taking it from an arena.
pub fn map_on_demand(is_wanted: bool) {
    set_option(DISALLOW_ARENA_ALLOC, is_wanted.into());
}
