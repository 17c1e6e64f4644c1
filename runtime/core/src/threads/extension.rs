//! A second part for the unsafe stack of a thread whose stacks the program manages itself.
//!
//! Crates such as stacker recurse without bound by switching stacks, and know nothing of ours. The
//! second part lies above the first. Frames compare the top with the limit as signed numbers, so
//! the first one after a return to the first part comes here and gets its limit back.

use super::stacks::RESERVE;
use crate::layout::PAGE;
use crate::lock::{Locked, lock};
use crate::memory::space::{Class, on_safe_stack};
use crate::ranges::Span;
use crate::startup::POLICY;
use crate::{keys, sys};
use core::cell::Cell;

/// This many would fill the region.
const SHARE: usize = 64;

#[thread_local]
static BLOCK: Cell<Span> = Cell::new(Span::EMPTY);

/// Untrusted code has asked where the thread's stack ends, and so may be watching how much is left.
/// It cannot see what the unsafe frames take.
#[thread_local]
pub static STACK_IS_WATCHED: Cell<bool> = Cell::new(false);

fn frames(block: Span) -> Span {
    Span::new(block.start + RESERVE, block.end)
}

/// The top and the limit for a frame of `bytes` that did not fit below `top`.
pub fn find_room(first: Span, top: usize, bytes: usize) -> Option<(usize, usize)> {
    let fitting = |part: Span, top: usize| {
        let fits = top <= part.end && top.checked_sub(part.start)? >= bytes;
        fits.then_some((top, part.start))
    };
    if top > first.end {
        return fitting(frames(BLOCK.get()), top);
    }
    fitting(first, top).or_else(|| {
        let is_managed = !on_safe_stack() || STACK_IS_WATCHED.get();
        if !is_managed || keys::in_domain() || POLICY.stack_size.is_some() {
            return None;
        }
        if BLOCK.get().is_empty() {
            let _access = keys::open();
            BLOCK.set(map_above(first.end, &lock())?);
        }
        fitting(frames(BLOCK.get()), BLOCK.get().end)
    })
}

fn map_above(floor: usize, locked: &Locked) -> Option<Span> {
    let block = Class::Unsafe.allocate(Class::Unsafe.bounds().len() / SHARE, PAGE, locked)?;
    // SAFETY: the block was just allocated, and nobody has seen it.
    unsafe {
        if block.start > floor && Class::Unsafe.commit(block, sys::READ_WRITE).is_ok() {
            return Some(block);
        }
        // While this block is held, the next one comes from further up.
        let higher = (block.start <= floor).then(|| map_above(floor, locked));
        Class::Unsafe.release(block, locked);
        higher?
    }
}

/// # Safety
/// The calling thread must have no frames in its second part, and must not use it again.
pub unsafe fn release(locked: &Locked) {
    let block = BLOCK.replace(Span::EMPTY);
    if !block.is_empty() {
        // SAFETY: the caller's promise.
        unsafe { Class::Unsafe.release(block, locked) };
    }
}
