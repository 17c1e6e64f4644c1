//! Keeps the table of blocks, which abi/src/blocks.rs describes.
//!
//! It lies in the safe space, so that checks refuse it. But it has no protection key, since confined C
//! reads it also when a binary library has called. What such a library could write there is therefore
//! never followed to a write.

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
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use stockade_abi::blocks::{Entry, LEAF_BITS, LEAF_SIZE, LEAVES, SLICE_BITS, TABLE_SIZE};
use stockade_abi::symbol;

sealed! {
    #[unsafe(export_name = symbol!(block_table))]
    static TABLE: usize = 0;
}

static MAPPED_LEAVES: RangeSet<{ 1 << 12 }> = RangeSet::new();

pub fn map_table(startup: &Startup) {
    let table = map_shared(TABLE_SIZE, &lock());
    let table = table.unwrap_or_else(|| fatal!("cannot map the table of blocks"));
    // SAFETY: nothing writes the leaf of zeros.
    let _ = unsafe { sys::protect(Span::sized(table.start, LEAF_SIZE), libc::PROT_READ) };
    TABLE.set(table.start, startup);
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

/// The distance from the table to the leaf for `address`.
fn distance(address: usize) -> &'static AtomicUsize {
    let directory = (*TABLE + LEAF_SIZE) as *const AtomicUsize;
    // SAFETY: the directory has that many words, and stays mapped.
    unsafe { &*directory.add((address >> LEAF_BITS) % LEAVES) }
}

fn place_of(address: usize) -> *mut Entry {
    let leaf = TABLE.wrapping_add(distance(address).load(Acquire)) as *mut Entry;
    leaf.wrapping_add((address % (1 << LEAF_BITS)) >> SLICE_BITS)
}

/// Whether the range ends in the heap block in which it starts, if there is one.
pub fn fit(address: usize, length: usize) -> bool {
    // SAFETY: every address has an entry.
    unsafe { place_of(address).read_volatile() }.admits(address, length)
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
        distance(part.start).store(leaf.start.wrapping_sub(*TABLE), Release);
    }
    Some(())
}

/// The entries for a part that has a leaf.
fn entries(part: Span) -> impl Iterator<Item = *mut Entry> {
    let first = place_of(part.start);
    let count = part.end.div_ceil(1 << SLICE_BITS) - (part.start >> SLICE_BITS);
    let _access = keys::open();
    if !MAPPED_LEAVES.covers(Span::sized(first as usize, count * size_of::<Entry>())) {
        Violation::Other("foreign code has changed the table of blocks").abort();
    }
    (0..count).map(move |index| first.wrapping_add(index))
}

/// Notes that blocks of `size` bytes fill `page`. Returns false for want of memory.
pub fn describe(page: Span, size: usize) -> bool {
    let entry = Entry::new(page.start, size.max(size_of::<usize>()));
    by_leaf(page).all(|part| {
        let is_mapped = has_leaf(part) || add_leaf(part).is_some();
        if is_mapped {
            // SAFETY: the entries are in a leaf, and their slices belong to the caller.
            entries(part).for_each(|place| unsafe { place.write_volatile(entry) });
        }
        is_mapped
    })
}

/// For addresses that a heap gives up, since a stack may come to lie there.
pub fn forget(span: Span) {
    for place in by_leaf(span).filter(|&it| has_leaf(it)).flat_map(entries) {
        // SAFETY: as in `describe`. An entry that was never used stays out of memory.
        unsafe {
            if place.read_volatile().scale != 0 {
                place.write_volatile(Entry::default());
            }
        }
    }
}
