//! The heaps as mimalloc sees them. The safe one has a copy of its code to itself. The others, which
//! abi/src/checked_heaps.rs describes, share a copy with checks. `heap_system` confines each to its space.

use super::aligned::Block;
use super::space::{self, Space, ZONES};
use crate::system::report::Site;
use crate::system::sealed::{Sealed, Startup, sealed};
use crate::system::sys::is_defined;
use core::arch::asm;
use core::array::from_fn;
use core::ffi::{c_int, c_long};
use core::ptr::null;
use stockade_abi::arenas::{Arena, SLOTS};
use stockade_abi::checked_heaps::{self, RecordWord};
use stockade_abi::{Enumeration, symbol};

/// Numbers in `mi_option_e` of the pinned version. What mimalloc calls an arena is a large mapping
/// from which it takes its pages.
pub const ARENA_EAGER_COMMIT: c_int = 4;
pub const DISALLOW_ARENA_ALLOC: c_int = 26;
pub const PAGE_COMMIT_ON_DEMAND: c_int = 40;
pub const ARENA_MAX_OBJECT_KIB: c_int = 45;
/// Values of [`ARENA_EAGER_COMMIT`]. The second is the default.
pub const NEVER: c_long = 0;
pub const WITH_OVERCOMMIT: c_long = 2;

#[repr(C)]
struct Record {
    site: Site,
    words: [Sealed<usize>; RecordWord::ALL.len()],
}

unsafe extern "C" {
    #[link_name = symbol!(heap_records)]
    static RECORDS: [Record; checked_heaps::COUNT];
}

/// One of the checked heaps.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Checked(*const Record);

impl Checked {
    /// Not for constants: there, rustc 1.96 can lose an offset into an external static.
    #[inline(always)]
    pub fn numbered(number: usize) -> Self {
        assert!(number < checked_heaps::COUNT);
        let first: *const Record;
        // SAFETY: it only takes an address, which the compiler would load from the GOT.
        unsafe {
            asm!("lea {}, [rip + {}]", out(reg) first, sym RECORDS, options(pure, nomem, nostack))
        };
        Self(first.wrapping_add(number))
    }

    fn word(self, which: RecordWord) -> &'static Sealed<usize> {
        // SAFETY: the passes define all the records, and mimalloc hands back only those.
        unsafe { &(*self.0).words[which as usize] }
    }

    pub fn number(self) -> usize {
        **self.word(RecordWord::Number)
    }

    pub fn space(self) -> Space {
        match Arena::ALL.get(self.number()) {
            Some(Arena::Indexed) => Space::INDEXED,
            Some(Arena::Protected) => Space::PROTECTED,
            Some(&arena) => Space::arena(arena as usize),
            None => Space::HELD,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Mimalloc {
    Safe,
    Checked(Checked),
}

impl Mimalloc {
    #[inline(always)]
    pub fn numbered(number: usize) -> Self {
        Self::Checked(Checked::numbered(number))
    }
}

macro_rules! functions {
    ($($name:literal $($unsafe:ident)? => $method:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        impl Mimalloc {$(
            #[inline(always)]
            pub $($unsafe)? fn $method(self, $($argument: $type),*) $(-> $result)? {
                unsafe extern "C" {
                    #[link_name = concat!("safe_", $name)]
                    fn of_safe($($argument: $type),*) $(-> $result)?;
                    #[link_name = concat!("checked_", $name)]
                    fn of_checked(heap: Checked, $($argument: $type),*) $(-> $result)?;
                }
                // SAFETY: those that take a block are unsafe methods, and the others take any value.
                unsafe {
                    match self {
                        Self::Safe => of_safe($($argument),*),
                        Self::Checked(heap) => of_checked(heap, $($argument),*),
                    }
                }
            }
        )*}
    };
}

functions! {
    "mi_malloc" => malloc(size: usize) -> Block;
    "mi_calloc" => calloc(count: usize, size: usize) -> Block;
    "mi_malloc_aligned" => malloc_aligned(size: usize, align: usize) -> Block;
    "mi_zalloc_aligned" => zalloc_aligned(size: usize, align: usize) -> Block;
    "mi_realloc" unsafe => realloc(block: Block, size: usize) -> Block;
    "mi_free" unsafe => free(block: Block);
    "mi_usable_size" unsafe => usable_size(block: Block) -> usize;
    "mi_collect" => collect(force: bool);
    "mi_option_set" => set_option(option: c_int, value: c_long);
    // Does the work of the constructor, which would run without access to safe memory.
    "_mi_auto_process_init" => start();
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

/// The heap for one of [`ZONES`]. Only a bug asks for that of the held locals.
pub const fn number_in_zone(zone: usize) -> usize {
    match ZONES[zone] {
        Space::INDEXED => Arena::Indexed as usize,
        Space::PROTECTED => Arena::Protected as usize,
        _ => checked_heaps::HELD,
    }
}

sealed! {
    pub static BY_ZONE: [Checked; ZONES.len()] = [Checked(null()); _];
    /// A slot without a heap has that of C, to which only a bug leads.
    pub static BY_SLOT: [Checked; SLOTS] = [Checked(null()); _];
}

pub fn prepare(startup: &Startup) {
    let of_slot = |slot| match slot {
        _ if (Arena::Workspace as usize..checked_heaps::FIRST_HELD).contains(&slot) => slot,
        _ => Arena::C as usize,
    };
    BY_SLOT.set(from_fn(of_slot).map(Checked::numbered), startup);
    BY_ZONE.set(from_fn(number_in_zone).map(Checked::numbered), startup);
    set_ranges(startup);
}

/// Tells the checks of each heap what it may write. A held one writes as a suspect pointer does.
fn set_ranges(startup: &Startup) {
    for heap in (0..checked_heaps::COUNT).map(Checked::numbered) {
        let range = match heap.space() {
            Space::PROTECTED => space::entitled_range(),
            Space::HELD | Space::INDEXED => space::suspect_range(),
            _ => space::slot(heap.number()),
        };
        heap.word(RecordWord::RangeStart).set(range.start, startup);
        heap.word(RecordWord::RangeSize).set(range.len(), startup);
    }
}

/// Visits the heaps that the program can reach.
pub fn for_each_used(mut visit: impl FnMut(Mimalloc)) {
    visit(Mimalloc::Safe);
    visit(Mimalloc::numbered(Arena::C as usize));
    if is_defined!(symbol!(uses_held_heap)) {
        visit(Mimalloc::numbered(checked_heaps::HELD));
    }
    for_each_used_by_rust(visit);
}

/// The same for the arenas in which Rust allocates.
pub fn for_each_used_by_rust(mut visit: impl FnMut(Mimalloc)) {
    macro_rules! visit_if_used {
        ($number:literal) => {
            if is_defined!(concat!(symbol!(uses_arena_prefix), $number)) {
                visit(Mimalloc::numbered($number));
            }
        };
    }
    for_rust_arenas!(visit_if_used);
    visit_if_used!(11);
    visit_if_used!(12);
}
