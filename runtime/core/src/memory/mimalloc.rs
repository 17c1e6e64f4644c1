//! The copies of mimalloc, which share nothing: one for safe memory, one for held memory, and one
//! for each arena that has a heap. The build prefixes their symbols, and `heap_system` confines each
//! to its own space.

use super::aligned::Block;
use super::space::ZONES;
use crate::system::sys::is_defined;
use core::ffi::{c_int, c_long};
use stockade_abi::arenas::{Arena, SLOTS};
use stockade_abi::symbol;

/// Numbers in `mi_option_e` of the pinned version. What mimalloc calls an arena is a large mapping
/// from which it takes its pages.
pub const ARENA_EAGER_COMMIT: c_int = 4;
pub const DISALLOW_ARENA_ALLOC: c_int = 26;
pub const PAGE_COMMIT_ON_DEMAND: c_int = 40;
pub const ARENA_MAX_OBJECT_KIB: c_int = 45;
/// Values of [`ARENA_EAGER_COMMIT`]. The second is the default.
pub const NEVER: c_long = 0;
pub const WITH_OVERCOMMIT: c_long = 2;

#[derive(Clone, Copy)]
pub struct Mimalloc {
    pub malloc: extern "C" fn(usize) -> Block,
    pub calloc: extern "C" fn(usize, usize) -> Block,
    pub malloc_aligned: extern "C" fn(usize, usize) -> Block,
    pub zalloc_aligned: extern "C" fn(usize, usize) -> Block,
    pub realloc: unsafe extern "C" fn(Block, usize) -> Block,
    pub free: unsafe extern "C" fn(Block),
    pub usable_size: unsafe extern "C" fn(Block) -> usize,
    pub set_option: extern "C" fn(c_int, c_long),
    /// Does the work of the constructor, which would run without access to safe memory.
    pub start: extern "C" fn(),
}

macro_rules! copy {
    ($prefix:expr) => {{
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
            #[link_name = concat!($prefix, "mi_option_set")]
            safe fn set_option(option: c_int, value: c_long);
            #[link_name = concat!($prefix, "_mi_auto_process_init")]
            safe fn start();
        }
        Mimalloc {
            malloc,
            calloc,
            malloc_aligned,
            zalloc_aligned,
            realloc,
            free,
            usable_size,
            set_option,
            start,
        }
    }};
}

/// Expands `$each` for the number of every unsafe arena in which Rust allocates.
macro_rules! for_rust_arenas {
    ($each:ident) => {
        $each!(3);
        $each!(4);
        $each!(5);
        $each!(6);
        $each!(7);
        $each!(8);
        $each!(9);
        $each!(10);
    };
}
pub(crate) use for_rust_arenas;
const _: () = assert!(Arena::Workspace as usize == 3 && Arena::Indexed as usize == 11);
const _: () = assert!(Arena::Protected as usize == 12);

pub const SAFE: Mimalloc = copy!("safe_");
pub const HELD: Mimalloc = copy!(concat!(symbol!(held_heap), "_"));
pub const INDEXED: Mimalloc = copy!(concat!(symbol!(arena_prefix), "11_"));
pub const PROTECTED: Mimalloc = copy!(concat!(symbol!(arena_prefix), "12_"));
/// In the order of [`ZONES`]. Only a bug leads to the entry for the held locals.
pub const BY_ZONE: [Mimalloc; ZONES.len()] =
    [HELD, HELD, HELD, HELD, HELD, HELD, INDEXED, PROTECTED];
/// By the number of the arena. A slot without a heap has that of C, to which only a bug leads.
/// The functions of a heap that the program does not use are not linked, and their addresses are 0.
pub const UNSAFE: [Mimalloc; SLOTS] = {
    let mut all = [copy!(concat!(symbol!(arena_prefix), "0_")); SLOTS];
    macro_rules! add {
        ($number:literal) => {
            all[$number] = copy!(concat!(symbol!(arena_prefix), $number, "_"))
        };
    }
    for_rust_arenas!(add);
    all
};

/// Visits the copies that the program can reach.
pub fn for_each_used(mut visit: impl FnMut(&Mimalloc)) {
    visit(&SAFE);
    visit(&UNSAFE[0]);
    if is_defined!(symbol!(uses_held_heap)) {
        visit(&HELD);
    }
    for_each_used_by_rust(visit);
}

/// The same for the arenas in which Rust allocates.
pub fn for_each_used_by_rust(mut visit: impl FnMut(&Mimalloc)) {
    macro_rules! visit_if_used {
        ($number:literal) => {
            if is_defined!(concat!(symbol!(uses_arena_prefix), $number)) {
                visit(&UNSAFE[$number]);
            }
        };
    }
    for_rust_arenas!(visit_if_used);
    if is_defined!(concat!(symbol!(uses_arena_prefix), 11)) {
        visit(&INDEXED);
    }
    if is_defined!(concat!(symbol!(uses_arena_prefix), 12)) {
        visit(&PROTECTED);
    }
}
