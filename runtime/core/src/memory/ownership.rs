//! Decides whether an untrusted or a suspect pointer may write a range.
//!
//! The runtime knows all safe memory, since it maps or surveys it. It cannot know all the rest:
//! libraries come and go, and code can map memory without libc. So this lists what is protected.

use super::space::{self, SAFE_SPACE, Space};
use super::{foreign_allocator, image, library_tables};
use crate::system::executable::IMAGE;
use crate::system::layout::{ADDRESS_LIMIT, PAGE};
use crate::system::lock::Locked;
use crate::system::print::fatal;
use crate::system::ranges::{RangeSet, Span};
use crate::system::report::{Protected, Site};
use crate::system::{keys, sys};
use stockade_abi::Class;

/// Ranges that come and go, each with room for as many as Linux lets a process map by default.
pub struct Table(RangeSet<{ 1 << 16 }>);

pub static SAFE_MAPPINGS: Table = Table::new();
pub static THREAD_BLOCKS: Table = Table::new();

impl Table {
    pub const fn new() -> Self {
        Self(RangeSet::new())
    }

    pub fn insert(&self, span: Span, _: &Locked) {
        self.0.insert(span).unwrap_or_else(|_| Self::full());
        #[cfg(feature = "library")]
        super::hosted::admitted::forget(span);
    }

    pub fn remove(&self, span: Span, _: &Locked) {
        self.0.remove(span).unwrap_or_else(|_| Self::full());
    }

    pub fn find(&self, span: Span) -> Option<Span> {
        let _access = keys::open();
        self.0.find(span)
    }

    fn full() -> ! {
        fatal!("too many separate safe mappings")
    }
}

/// What, if anything, forbids untrusted code to write `span`.
///
/// The check's stub calls this with only the SSE registers saved, so it must not call into libc
/// without saving the rest.
pub fn protected(span: Span) -> Option<Protected> {
    if span.is_empty() && span.start < ADDRESS_LIMIT || space::region().covers(span) {
        None
    } else if SAFE_SPACE.overlaps(span) {
        Some(Protected::HeapOrStack)
    } else if space::held().covers(span) {
        Some(Protected::Held)
    } else if Space::PROTECTED.bounds().covers(span) {
        Some(Protected::Guarded)
    } else if space::entitled_range_with_guards().overlaps(span) {
        Some(Protected::Guard)
    } else if IMAGE.overlaps(span) {
        in_image(span)
    } else if !Span::new(PAGE, ADDRESS_LIMIT).covers(span) {
        Some(Protected::Unmapped)
    } else {
        in_tables(span)
    }
}

/// As [`protected`], for the pointer of a site.
pub fn protected_from(span: Span, site: Option<&Site>) -> Option<Protected> {
    protected(span).filter(|&hit| !Site::admits(site, hit))
}

fn in_image(span: Span) -> Option<Protected> {
    if let Some(held) = image::held_statics().iter().find(|it| it.overlaps(span)) {
        return Some(if held.covers(span) {
            Protected::Held
        } else {
            Protected::Static
        });
    }
    if image::overlaps_safe_static(span) {
        return Some(Protected::Static);
    }
    (!image::is_data(span)).then_some(Protected::Executable)
}

#[cfg(feature = "library")]
fn in_tables(span: Span) -> Option<Protected> {
    if SAFE_MAPPINGS.0.find(span).is_some() {
        return (!foreign_allocator::may_be_running()).then_some(Protected::Mapping);
    }
    super::hosted::protected(span)
}

#[cfg(not(feature = "library"))]
fn in_tables(span: Span) -> Option<Protected> {
    let is_allocator = foreign_allocator::may_be_running();
    let _access = keys::open();
    if SAFE_MAPPINGS.0.find(span).is_some() {
        return (!is_allocator).then_some(Protected::Mapping);
    }
    if library_tables::overlap(span) {
        return Some(Protected::Library);
    }
    // A thread is not in the table while it starts and ends, or if libc started it.
    let own = Some(image::thread_block(sys::thread_pointer()));
    let own = own.filter(|block| block.overlaps(span));
    let block = own.or_else(|| THREAD_BLOCKS.0.find(span))?;
    match image::class_of_thread_local(span, block) {
        Class::Safe => Some(Protected::ThreadLocal),
        Class::Held => Some(Protected::Held),
        Class::Unsafe => None,
    }
}

/// Whether `span` overlaps memory that foreign code may not even read.
pub fn is_keyed(span: Span) -> bool {
    use Protected::{Guarded, HeapOrStack, Held, Mapping, Static};
    matches!(
        protected(span),
        Some(HeapOrStack | Held | Guarded | Static | Mapping)
    )
}
