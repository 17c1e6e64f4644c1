//! Keeps the table of blocks, which abi/src/blocks.rs describes, and an *exact table* behind it.
//!
//! In the exact table each slice has an entry to itself, in a *leaf*. That table starts with a leaf of
//! zeros, and then has a directory with the distance from there to each leaf. So an address that no
//! heap owns needs no special test.
//!
//! Both lie in the safe space, so that checks refuse them. But they have no protection key, since
//! confined C reads them also when a binary library has called. What such a library could write there
//! is therefore never followed to a write.

use super::reservation;
use super::space::Space;
use crate::system::keys;
use crate::system::layout::PAGE;
use crate::system::lock::{Locked, lock};
use crate::system::print::fatal;
use crate::system::ranges::{RangeSet, Span};
use crate::system::report::Violation;
use crate::system::sealed::{Startup, sealed};
use crate::system::sys;
use core::arch::naked_asm;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use stockade_abi::blocks::{ENTRIES, Entry, SLICE_BITS, TABLE_SIZE};
use stockade_abi::symbol;

/// The low bits of an address that choose a byte among those that a leaf describes.
const LEAF_BITS: usize = 31;
const LEAF_SIZE: usize = size_of::<Entry>() << (LEAF_BITS - SLICE_BITS);
/// Enough for the 47 bits of an address.
const LEAVES: usize = 1 << 16;
const EXACT_TABLE_SIZE: usize = LEAF_SIZE + LEAVES * size_of::<usize>();

sealed! {
    #[unsafe(export_name = symbol!(block_table))]
    static TABLE: usize = 0;
    static EXACT_TABLE: usize = 0;
}

static MAPPED_LEAVES: RangeSet<{ 1 << 12 }> = RangeSet::new();

pub fn map_tables(startup: &Startup) {
    let both = map_shared(EXACT_TABLE_SIZE + TABLE_SIZE, &lock());
    let both = both.unwrap_or_else(|| fatal!("cannot map the table of blocks"));
    // SAFETY: nothing writes the leaf of zeros.
    let _ = unsafe { sys::protect(Span::sized(both.start, LEAF_SIZE), libc::PROT_READ) };
    EXACT_TABLE.set(both.start, startup);
    TABLE.set(both.end - TABLE_SIZE, startup);
}

fn map_shared(size: usize, locked: &Locked) -> Option<Span> {
    let span = Space::SAFE.allocate(size, PAGE, locked)?;
    // SAFETY: the span was just allocated, and the lock is held.
    unsafe {
        let occupied = reservation::occupy(span);
        let mapped = occupied.and_then(|()| sys::protect(span, sys::READ_WRITE));
        mapped
            .inspect_err(|_| Space::SAFE.release(span, locked))
            .ok()?;
        // A huge page would make most of it resident.
        let _ = sys::advise(span, libc::MADV_NOHUGEPAGE);
    }
    Some(span)
}

/// The distance from the exact table to the leaf for `address`.
fn distance(address: usize) -> &'static AtomicUsize {
    let directory = (*EXACT_TABLE + LEAF_SIZE) as *const AtomicUsize;
    // SAFETY: the directory has that many words, and stays mapped.
    unsafe { &*directory.add((address >> LEAF_BITS) % LEAVES) }
}

fn place_of(address: usize) -> *mut Entry {
    let leaf = EXACT_TABLE.wrapping_add(distance(address).load(Acquire)) as *mut Entry;
    leaf.wrapping_add((address % (1 << LEAF_BITS)) >> SLICE_BITS)
}

/// Whether the range ends in the heap block in which it starts, if there is one.
pub fn fit(address: usize, length: usize) -> bool {
    // SAFETY: every address has an entry.
    unsafe { place_of(address).read_volatile() }.admits(address, length)
}

/// [`fit`] for compiled code, which keeps every register but `r11` and the result. The range is not
/// empty. This runs for most ranges of a heap that is larger than the table can tell apart.
// SAFETY: it only reads the entry, as `fit` does.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(fits_exactly))]
unsafe extern "C" fn fits_exactly() {
    naked_asm!(
        ".cfi_startproc",
        "push rdx",
        ".cfi_adjust_cfa_offset 8",
        "mov r11, [rip + {table}]",
        "mov rax, rdi",
        "shr rax, {leaf_bits}",
        "and eax, {leaves} - 1",
        "add r11, [r11 + 8 * rax + {leaf_size}]",
        "mov eax, edi",
        "shr eax, {slice_bits}",
        "imul eax, {entry_size}",
        "and eax, {leaf_size} - 1",
        "add r11, rax",
        "lea rax, [rsi - 1]",
        "mul qword ptr [r11]",
        "jc 2f",
        "mov rdx, rdi",
        "imul rdx, [r11]",
        "add rdx, [r11 + 8]",
        "add rax, rdx",
        "2:",
        "pop rdx",
        ".cfi_adjust_cfa_offset -8",
        "setnc al",
        "ret",
        ".cfi_endproc",
        table = sym EXACT_TABLE,
        leaf_bits = const LEAF_BITS,
        leaves = const LEAVES,
        leaf_size = const LEAF_SIZE,
        slice_bits = const SLICE_BITS,
        entry_size = const size_of::<Entry>(),
    )
}

/// The parts of `span` that lie in one leaf each.
fn by_leaf(span: Span) -> impl Iterator<Item = Span> {
    let leaves = span.start >> LEAF_BITS..span.end.div_ceil(1 << LEAF_BITS);
    leaves.map(move |leaf| span.intersection(Span::sized(leaf << LEAF_BITS, 1 << LEAF_BITS)))
}

fn has_leaf(part: Span) -> bool {
    distance(part.start).load(Acquire) != 0
}

fn add_leaf(part: Span) -> Option<()> {
    let locked = lock();
    if distance(part.start).load(Relaxed) == 0 {
        let leaf = map_shared(LEAF_SIZE, &locked)?;
        MAPPED_LEAVES.insert(leaf).ok()?;
        distance(part.start).store(leaf.start.wrapping_sub(*EXACT_TABLE), Release);
    }
    Some(())
}

/// Changes both tables for a part that has a leaf, and whose slices belong to the caller.
fn set_entries(part: Span, new: Entry) {
    let first = place_of(part.start);
    let count = part.end.div_ceil(1 << SLICE_BITS) - (part.start >> SLICE_BITS);
    let _access = keys::open();
    if !MAPPED_LEAVES.covers(Span::sized(first as usize, count * size_of::<Entry>())) {
        Violation::Other("foreign code has changed the table of blocks").abort();
    }
    for index in 0..count {
        let place = first.wrapping_add(index);
        // SAFETY: the entry is in a leaf, and nobody else changes it.
        let old = unsafe { place.read_volatile() };
        // An entry that was never used stays out of memory.
        if old != new {
            // SAFETY: as above.
            unsafe { place.write_volatile(new) };
            change_shared_entry((part.start >> SLICE_BITS) + index, old, new);
        }
    }
}

/// The entry is the slice's own only if it still has the `old` scale, which is 0 for a slice that
/// was not in use. Otherwise another slice is using it, and it is contested for good.
fn change_shared_entry(slice: usize, old: Entry, new: Entry) {
    // SAFETY: the table has that many pairs of words, and stays mapped.
    let [scale, bias] = unsafe { &*(*TABLE as *const [AtomicUsize; 2]).add(slice % ENTRIES) };
    match scale.compare_exchange(old.scale, new.scale, AcqRel, Relaxed) {
        // The entry is free, and its next user may already have set the bias.
        Ok(_) if new.scale == 0 => {}
        Ok(_) => bias.store(new.bias, Relaxed),
        Err(_) => {
            scale.store(Entry::CONTESTED.scale, Relaxed);
            bias.store(Entry::CONTESTED.bias, Relaxed);
        }
    }
}

/// Notes that blocks of `size` bytes fill `page`. Returns false for want of memory.
pub fn describe(page: Span, size: usize) -> bool {
    let entry = Entry::new(page.start, size.max(size_of::<usize>()));
    by_leaf(page).all(|part| {
        let is_mapped = has_leaf(part) || add_leaf(part).is_some();
        if is_mapped {
            set_entries(part, entry);
        }
        is_mapped
    })
}

/// For addresses that a heap gives up, since a stack may come to lie there.
pub fn forget(span: Span) {
    for part in by_leaf(span).filter(|&it| has_leaf(it)) {
        set_entries(part, Entry::default());
    }
}
