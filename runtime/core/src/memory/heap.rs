//! The safe heap, the three held heaps, and an unsafe heap in each arena that has one.

use super::mimalloc::{
    self, ARENA_EAGER_COMMIT, ARENA_MAX_OBJECT_KIB, DISALLOW_ARENA_ALLOC, Mimalloc, NEVER,
    PAGE_COMMIT_ON_DEMAND,
};
use super::preparation::prepare;
use super::space::{self, Space, ZONES};
use super::{aligned, reservation};
use crate::system::keys;
use crate::system::layout::KIB;
use crate::system::lock::lock;
use crate::system::report::Violation;
use core::ffi::{c_int, c_long};
use stockade_abi::Class;
use stockade_abi::arenas::{Arena, SLOTS};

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
    /// `block` must be null or a live block of this heap's class, as for the two functions below.
    unsafe fn reallocate(block: Block, size: usize) -> Block;
    unsafe fn free(block: Block);
    unsafe fn usable_size(block: Block) -> usize;
}

pub struct SafeHeap;
/// Allocates in the zone with this index. It takes a block of any zone, which then stays there.
pub struct ZoneHeap<const ZONE: usize>;
pub type HeldHeap = ZoneHeap<0>;
pub type IndexedHeap = ZoneHeap<6>;
pub type ProtectedHeap = ZoneHeap<7>;
/// Allocates in the arena with this number. It takes a block of any arena, which then stays there.
pub struct ArenaHeap<const ARENA: usize>;
/// That of `malloc`.
pub type UnsafeHeap = ArenaHeap<{ Arena::C as usize }>;

/// Where a heap's blocks come from.
pub trait Source {
    const SPACE: Space;

    fn own() -> Mimalloc;

    /// The space and the heap that have given out `block`, which is not null.
    #[inline(always)]
    fn owner(_block: Block) -> (Space, Mimalloc) {
        (Self::SPACE, Self::own())
    }
}

impl Source for SafeHeap {
    const SPACE: Space = Space::SAFE;

    #[inline(always)]
    fn own() -> Mimalloc {
        Mimalloc::Safe
    }
}

impl<const ZONE: usize> Source for ZoneHeap<ZONE> {
    const SPACE: Space = ZONES[ZONE];

    #[inline(always)]
    fn own() -> Mimalloc {
        Mimalloc::numbered(const { mimalloc::number_in_zone(ZONE) })
    }

    #[inline(always)]
    fn owner(block: Block) -> (Space, Mimalloc) {
        let zone = space::zone_of(block as usize);
        (ZONES[zone], Mimalloc::Checked(mimalloc::BY_ZONE[zone]))
    }
}

impl<const ARENA: usize> Source for ArenaHeap<ARENA> {
    const SPACE: Space = Space::arena(ARENA);

    #[inline(always)]
    fn own() -> Mimalloc {
        Mimalloc::numbered(ARENA)
    }

    #[inline(always)]
    fn owner(block: Block) -> (Space, Mimalloc) {
        let slot = space::slot_of(block as usize) % SLOTS;
        (
            Space::arena(slot),
            Mimalloc::Checked(mimalloc::BY_SLOT[slot]),
        )
    }
}

impl<S: Source> Heap for S {
    const IS_IN_REGION: bool = matches!(S::SPACE.class(), Class::Unsafe);

    #[inline(always)]
    fn allocate(size: usize) -> Block {
        vet::<S>(S::SPACE, move || S::own().malloc(size))
    }
    fn allocate_zeroed(count: usize, size: usize) -> Block {
        vet::<S>(S::SPACE, move || S::own().calloc(count, size))
    }
    fn allocate_aligned(size: usize, align: usize) -> Block {
        match align < aligned::ALIGNMENT {
            true => vet::<S>(S::SPACE, move || S::own().malloc_aligned(size, align)),
            false => aligned::allocate(S::SPACE, size, align),
        }
    }
    fn allocate_aligned_zeroed(size: usize, align: usize) -> Block {
        match align < aligned::ALIGNMENT {
            true => vet::<S>(S::SPACE, move || S::own().zalloc_aligned(size, align)),
            false => aligned::allocate(S::SPACE, size, align),
        }
    }
    #[inline(always)]
    unsafe fn reallocate(block: Block, size: usize) -> Block {
        // SAFETY: the caller's promise.
        unsafe {
            match block.is_null() || aligned::is_own(block) {
                true => reallocate_elsewhere::<S>(block, size),
                false if S::SPACE == Space::SAFE => S::own().realloc(block, size),
                false => reallocate_checked::<S>(block, size),
            }
        }
    }
    unsafe fn free(block: Block) {
        // SAFETY: the caller's promise.
        unsafe {
            match aligned::is_own(block) {
                true => aligned::free(block),
                false => S::owner(block).1.free(block),
            }
        }
    }
    unsafe fn usable_size(block: Block) -> usize {
        match aligned::is_own(block) {
            true => aligned::usable_size(block),
            // SAFETY: the caller's promise.
            false => unsafe { S::owner(block).1.usable_size(block) },
        }
    }
}

/// # Safety
/// `block` must be null, or a live block of one of the heaps. Its address tells which.
#[inline(always)]
pub unsafe extern "C" fn free_any<Safe: Heap, Held: Heap, Unsafe: Heap>(block: Block) {
    // SAFETY: the caller's promise.
    unsafe {
        match space::class_of(block as usize) {
            Class::Unsafe => Unsafe::free(block),
            Class::Held => Held::free(block),
            Class::Safe => Safe::free(block),
        }
    }
}

/// Out of line, so that the way to the safe heap needs no frame.
#[inline(never)]
unsafe fn reallocate_checked<S: Source>(block: Block, size: usize) -> Block {
    let (space, heap) = S::owner(block);
    // SAFETY: the caller passes a live block of mimalloc's.
    vet::<S>(space, move || unsafe { heap.realloc(block, size) })
}

/// For null, or a block of [`aligned`]. As in glibc, the new block has only the natural alignment.
#[cold]
#[inline(never)]
unsafe fn reallocate_elsewhere<S: Source>(block: Block, size: usize) -> Block {
    if block.is_null() {
        return S::allocate(size);
    }
    let (space, heap) = S::owner(block);
    let moved = vet::<S>(space, move || heap.malloc(size));
    if !moved.is_null() {
        // SAFETY: the caller passes a live block, and the new one has `size` bytes.
        unsafe {
            moved.copy_from(block, size.min(aligned::usable_size(block)));
            aligned::free(block);
        }
    }
    moved
}

/// Only the safe heap's free lists lie where no bug can rewrite them.
#[inline(always)]
fn vet<S: Source>(home: Space, allocate: impl Fn() -> Block) -> Block {
    let block = allocate();
    match S::SPACE == Space::SAFE || home.surrounds(block as usize) {
        true => block,
        false => recover(home, block, allocate),
    }
}

/// All heaps count against one limit, and a heap that meets it frees only its own spare pages.
#[cold]
#[inline(never)]
fn recover(home: Space, mut block: Block, allocate: impl Fn() -> Block) -> Block {
    if block.is_null() && !keys::in_domain() && reservation::is_given_up() {
        let access = keys::open();
        Mimalloc::Safe.collect(true);
        drop(access);
        block = allocate();
    }
    if !home.surrounds(block as usize) && !block.is_null() {
        Violation::Other("a corrupted free list led a heap out of its address range").abort();
    }
    block
}

pub fn start() {
    mimalloc::for_each_used(|heap| heap.start());
    // There are many, and the unused parts of their mappings would count against a later limit.
    // `heap_system` changes this back for a heap that outgrows its first mapping.
    mimalloc::for_each_used_by_rust(|heap| heap.set_option(ARENA_EAGER_COMMIT, NEVER));
    if reservation::is_given_up() {
        fit_to_limit();
    }
}

fn set_option(option: c_int, value: usize) {
    let _access = keys::open();
    mimalloc::for_each_used(|heap| heap.set_option(option, value as c_long));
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

/// mimalloc never unmaps its large mappings. So where mappings are counted, large blocks stay out
/// of them, and Rust's many heaps map only the parts that they use.
pub fn fit_to_limit() {
    set_option(ARENA_MAX_OBJECT_KIB, aligned::ALIGNMENT / KIB);
    mimalloc::for_each_used_by_rust(|heap| heap.set_option(ARENA_EAGER_COMMIT, NEVER));
}

/// Has the heaps map each of their pages when they need it, and then only as far as it is filled.
pub fn map_on_demand(is_wanted: bool) {
    set_option(DISALLOW_ARENA_ALLOC, is_wanted.into());
    set_option(PAGE_COMMIT_ON_DEMAND, is_wanted.into());
}
