//! Blocks with an alignment that mimalloc cannot give. Each is a mapping in its heap's space.
//!
//! mimalloc keeps its own records at every multiple of [`ALIGNMENT`], so the address tells a block
//! of this kind from all others.

use super::heap_system::{ARENA_ALIGNMENT, map_fresh};
use super::space::Space;
use crate::system::layout::PAGE;
use crate::system::lock::lock;
use crate::system::ranges::{RangeSet, Span};
use crate::system::report::Violation;
use crate::system::{keys, sys};
use core::ptr::null_mut;

pub type Block = *mut core::ffi::c_void;

pub const ALIGNMENT: usize = ARENA_ALIGNMENT;

/// Each entry lacks its block's last byte, so that neighbours do not merge.
static BLOCKS: RangeSet<{ 1 << 14 }> = RangeSet::new();

/// Null counts as one.
#[inline(always)]
pub fn is_own(block: Block) -> bool {
    (block as usize).is_multiple_of(ALIGNMENT)
}

/// The block is zeroed.
#[cold]
pub fn allocate(space: Space, size: usize, align: usize) -> Block {
    let size = sys::pages(0, size).len().max(PAGE);
    if !align.is_power_of_two() {
        return null_mut();
    }
    let Ok(span) = map_fresh(space, size, align, sys::READ_WRITE) else {
        return null_mut();
    };
    let locked = lock();
    if BLOCKS.insert(Span::new(span.start, span.end - 1)).is_err() {
        // SAFETY: nobody has seen the block.
        unsafe { space.release(span, &locked) };
        return null_mut();
    }
    span.start as Block
}

fn extent(block: Block) -> Option<Span> {
    let (start, _access) = (block as usize, keys::open());
    let entry = BLOCKS.find(Span::sized(start, 1))?;
    (entry.start == start).then(|| Span::new(start, entry.end + 1))
}

#[cold]
pub fn usable_size(block: Block) -> usize {
    extent(block).map_or(0, Span::len)
}

/// # Safety
/// `block` must be null, or no longer in use.
#[inline(never)]
pub unsafe extern "C" fn free(block: Block) {
    if !block.is_null() {
        // SAFETY: the caller's promise.
        unsafe { release(block) }
    }
}

#[cold]
#[inline(never)]
unsafe fn release(block: Block) {
    let (address, locked) = (block as usize, lock());
    let Some(span) = extent(block) else {
        drop(locked);
        let site = None;
        return Violation::Free { address, site }.report();
    };
    // Removing a whole entry needs no further one.
    let _ = BLOCKS.remove(span);
    // SAFETY: the caller's promise.
    unsafe { Space::of(address).release(span, &locked) };
}
