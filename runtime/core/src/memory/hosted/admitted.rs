//! Remembers the pages of the host that untrusted code has been allowed to write. A library writes
//! them all the time, and the check's assembly finds them here in a few instructions.

use super::visits;
use crate::memory::ownership::{SAFE_MAPPINGS, protected};
use crate::system::layout::PAGE;
use crate::system::ranges::Span;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicUsize, fence};

/// The low 16 bits of a page's number give its slot, which then holds its address.
pub static PAGES: [AtomicUsize; 1 << u16::BITS] = [const { AtomicUsize::new(0) }; _];

fn slot_of(address: usize) -> &'static AtomicUsize {
    &PAGES[address / PAGE % PAGES.len()]
}

/// Notes the page of `address`, if any write to it will be admitted until [`forget`] is told.
pub fn remember(address: usize) {
    let page = Span::sized(address / PAGE * PAGE, PAGE);
    let is_open = || {
        !visits::is_on_any_stack(page)
            && SAFE_MAPPINGS.find(page).is_none()
            && protected(page).is_none()
    };
    if is_open() {
        slot_of(address).store(page.start, Relaxed);
        // Another thread may have protected the page in between.
        fence(SeqCst);
        if !is_open() {
            slot_of(address).store(0, Relaxed);
        }
    }
}

/// For a range that has just been put in one of the tables.
pub fn forget(span: Span) {
    fence(SeqCst);
    let pages = (span.start / PAGE * PAGE..span.end).step_by(PAGE);
    for slot in pages.take(PAGES.len()).map(slot_of) {
        // A slot that was never used stays out of memory.
        if slot.load(Relaxed) != 0 {
            slot.store(0, Relaxed);
        }
    }
}
