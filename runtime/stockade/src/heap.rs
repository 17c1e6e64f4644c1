//! The private heaps of vaults and of domains on protection keys, and how `malloc` reaches them.

pub use crate::abi::heap::{DECLINED, Mode, Request};
use crate::{domain, runtime, vault};
use dlmalloc::Dlmalloc;
use std::cell::Cell;
use std::ops::Range;
use std::ptr::{self, null_mut};

thread_local! {
    static MODE: Cell<Mode> = const { Cell::new(Mode::Ordinary) };
}

pub fn mode() -> Mode {
    MODE.get()
}

pub fn install_handler() {
    // SAFETY: `handle` follows the contract of the allocation functions.
    unsafe { runtime::domain_set_heap_handler(handle) };
}

/// Returns the previous mode.
pub fn set_mode(mode: Mode) -> Mode {
    // SAFETY: `handle` declines a request for which the thread has no heap.
    unsafe { runtime::domain_set_heap_mode(mode as u8) };
    MODE.replace(mode)
}

/// # Safety
/// Unless it is to allocate, `block` must be a live block of a private heap.
pub unsafe extern "C" fn handle(
    request: Request,
    block: *mut u8,
    size: usize,
    align: usize,
) -> *mut u8 {
    // SAFETY: the caller's promise. A domain's heap serves one thread, and never calls itself.
    unsafe {
        match domain::own_heap().as_mut() {
            Some(heap) => heap.serve(request, block, size, align),
            None => vault::serve(request, block, size, align),
        }
    }
}

/// Where a heap gets its memory. It keeps all of it until it is thrown away.
pub enum Pages {
    /// A range that is filled from its start.
    Within {
        next: Cell<*mut u8>,
        end: Cell<*mut u8>,
    },
    Mapped,
}

pub struct Source {
    pages: Pages,
    taken: Cell<usize>,
}

// SAFETY: the range belongs to the heap, not to a thread.
unsafe impl Send for Source {}

impl Source {
    fn take(&self, size: usize) -> Option<*mut u8> {
        match &self.pages {
            Pages::Within { next, end } => (size <= end.get().addr() - next.get().addr())
                .then(|| next.replace(next.get().wrapping_add(size))),
            Pages::Mapped => {
                let access = libc::PROT_READ | libc::PROT_WRITE;
                let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
                // SAFETY: a new mapping replaces nothing.
                let start = unsafe { libc::mmap(null_mut(), size, access, flags, -1, 0) };
                (start != libc::MAP_FAILED).then_some(start.cast())
            }
        }
    }
}

// SAFETY: `alloc` gives fresh pages of the size that it reports, and nothing is taken back.
unsafe impl dlmalloc::Allocator for Source {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        // Doubling keeps a domain's mappings few.
        let size = match self.pages {
            Pages::Within { .. } => size,
            Pages::Mapped => size.max(self.taken.get().min(1 << 28)),
        };
        self.take(size).map_or((null_mut(), 0, 0), |start| {
            self.taken.set(self.taken.get() + size);
            (start, size, 0)
        })
    }
    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        null_mut()
    }
    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }
    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }
    fn can_release_part(&self, _: u32) -> bool {
        false
    }
    fn allocates_zeros(&self) -> bool {
        true
    }
    fn page_size(&self) -> usize {
        4096
    }
}

/// Precedes each block, since `free` is told neither.
#[derive(Clone, Copy)]
struct Header {
    size: usize,
    align: usize,
}

pub struct Heap {
    blocks: Dlmalloc<Source>,
    live: usize,
}

impl Heap {
    pub fn new(pages: Pages) -> Self {
        let taken = Cell::new(0);
        Self {
            blocks: Dlmalloc::new_with_allocator(Source { pages, taken }),
            live: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.live == 0
    }

    /// Gives a heap within a range another one, from which it takes its pages from now on.
    pub fn continue_in(&mut self, range: Range<*mut u8>) {
        if let Pages::Within { next, end } = &self.blocks.allocator().pages {
            next.set(range.start);
            end.set(range.end);
        }
    }

    /// How many bytes it has taken from its pages.
    pub fn size(&self) -> usize {
        self.blocks.allocator().taken.get()
    }

    /// # Safety
    /// Unless it is to allocate, `block` must be a live block of this heap.
    pub unsafe fn serve(
        &mut self,
        request: Request,
        block: *mut u8,
        size: usize,
        align: usize,
    ) -> *mut u8 {
        // SAFETY: the caller's promise, and `allocate` wrote the header.
        unsafe {
            let header = || block.cast::<Header>().sub(1).read();
            match request {
                Request::Allocate => self.allocate(size, align),
                Request::Measure => ptr::without_provenance_mut(header().size),
                Request::Free => {
                    self.free(block, header());
                    null_mut()
                }
                Request::Resize => {
                    let moved = self.allocate(size, header().align);
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(header().size));
                        self.free(block, header());
                    }
                    moved
                }
            }
        }
    }

    fn allocate(&mut self, size: usize, align: usize) -> *mut u8 {
        let align = align.max(size_of::<Header>());
        let Some(whole) = size.checked_add(align) else {
            return null_mut();
        };
        // SAFETY: the first `align` bytes have room for the header.
        unsafe {
            let start = self.blocks.malloc(whole, align);
            if start.is_null() {
                return start;
            }
            let block = start.add(align);
            block.cast::<Header>().sub(1).write(Header { size, align });
            self.live += 1;
            block
        }
    }

    unsafe fn free(&mut self, block: *mut u8, Header { size, align }: Header) {
        self.live = self.live.wrapping_sub(1);
        // SAFETY: this undoes `allocate`.
        unsafe {
            if matches!(self.blocks.allocator().pages, Pages::Within { .. }) {
                libc::explicit_bzero(block.cast(), size);
            }
            self.blocks.free(block.sub(align), size + align, align);
        }
    }
}
