//! Sends allocation to the private heaps that the `stockade` crate keeps for vaults and domains.
//!
//! Those heaps are untrusted code, so each block that they give must lie in the unsafe region.

use crate::gates::call_confined;
use crate::memory::heap::{Block, Heap};
use crate::memory::space::{self, Space, VAULT_SPACE};
use crate::system::keys;
use crate::system::ranges::Span;
use crate::system::report::Violation;
use core::cell::Cell;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use stockade_abi::heap::{DECLINED, Mode, Request};
use stockade_abi::symbol;

/// A [`Mode`], or any other number that untrusted code has chosen.
#[thread_local]
#[unsafe(export_name = symbol!(domain_heap_mode))]
static MODE: Cell<u8> = Cell::new(Mode::Ordinary as u8);

static HANDLER: AtomicUsize = AtomicUsize::new(0);

#[unsafe(export_name = symbol!(domain_set_heap_handler))]
extern "C" fn domain_set_heap_handler(handler: usize) {
    if crate::gates::targets::CONFINED_TEXT.contains(handler) {
        HANDLER.store(handler, Relaxed);
    }
}

#[unsafe(export_name = symbol!(domain_set_heap_mode))]
extern "C" fn domain_set_heap_mode(mode: u8) {
    MODE.set(mode);
}

#[inline(always)]
fn is_on() -> bool {
    MODE.get() != Mode::Ordinary as u8
}

/// A block of a vault passes for one of the unsafe heap.
#[inline(always)]
fn concerns<H: Heap>(block: Block) -> bool {
    is_on() || H::IS_IN_REGION && VAULT_SPACE.contains(block as usize)
}

fn is_private(block: Block) -> bool {
    VAULT_SPACE.contains(block as usize) || keys::in_domain()
}

fn ask(request: Request, block: Block, size: usize, align: usize) -> usize {
    let handler = {
        let _access = keys::open();
        HANDLER.load(Relaxed)
    };
    match handler {
        0 => DECLINED.addr(),
        // SAFETY: the handler is confined code.
        _ => unsafe { call_confined(request as usize, block as usize, size, align, handler) },
    }
}

fn vetted(block: usize, size: usize) -> Block {
    let home = if keys::in_domain() {
        space::region()
    } else {
        *VAULT_SPACE
    };
    if block != 0 && !home.covers(Span::sized(block, size)) {
        Violation::Other("a private heap gave out a block that is not its own").abort();
    }
    block as Block
}

/// `None` if the block is to be an ordinary one after all.
#[cold]
fn allocate(size: usize, align: usize, zeroed: bool) -> Option<Block> {
    if MODE.get() != Mode::Diverted as u8 || !align.is_power_of_two() {
        return None;
    }
    let answer = ask(Request::Allocate, null_mut(), size, align);
    let block = (answer != DECLINED.addr()).then(|| vetted(answer, size))?;
    if zeroed && !block.is_null() {
        // SAFETY: untrusted code may write there.
        unsafe { block.write_bytes(0, size) };
    }
    Some(block)
}

/// For a global allocator that does not end in `malloc`, as is the next.
#[unsafe(export_name = symbol!(domain_alloc))]
extern "C" fn domain_alloc(size: usize, align: usize, zeroed: usize) -> Block {
    allocate(size, align, zeroed != 0).unwrap_or(DECLINED.cast())
}

#[unsafe(export_name = symbol!(domain_wipe))]
unsafe extern "C" fn domain_wipe(block: Block, size: usize) {
    // SAFETY: a trusted caller is about to free the block.
    unsafe { block.write_bytes(0, size) };
}

/// The size comes from metadata that a bug can rewrite, unless the block is safe.
unsafe fn extent<H: Heap>(block: Block) -> usize {
    // SAFETY: the caller passes a live block.
    let size = unsafe { H::usable_size(block) };
    size.min(Space::of(block as usize).bounds().end - block as usize)
}

#[cold]
#[inline(never)]
unsafe fn free<H: Heap>(block: Block) {
    if block.is_null() {
        return;
    }
    if is_private(block) {
        ask(Request::Free, block, 0, 0);
        return;
    }
    // SAFETY: the caller's promise.
    unsafe {
        block.write_bytes(0, extent::<H>(block));
        H::free(block);
    }
}

#[cold]
#[inline(never)]
unsafe fn reallocate<H: Heap>(block: Block, size: usize) -> Block {
    if block.is_null() {
        return allocate(size, 1, false).unwrap_or_else(|| H::allocate(size));
    }
    if is_private(block) {
        return vetted(ask(Request::Resize, block, size, 0), size);
    }
    let moved = H::allocate(size);
    if !moved.is_null() {
        // SAFETY: the caller's promise, and the new block has `size` bytes.
        unsafe {
            moved.copy_from(block, size.min(extent::<H>(block)));
            free::<H>(block);
        }
    }
    moved
}

/// `H`, unless the thread's mode or the block's address says otherwise.
pub struct Divertible<H>(H);

impl<H: Heap> Divertible<H> {
    #[inline(always)]
    fn allocate_or(size: usize, align: usize, zeroed: bool, ordinary: impl Fn() -> Block) -> Block {
        #[cold]
        #[inline(never)]
        fn diverted(
            size: usize,
            align: usize,
            zeroed: bool,
            ordinary: impl Fn() -> Block,
        ) -> Block {
            allocate(size, align, zeroed).unwrap_or_else(ordinary)
        }
        match is_on() {
            true => diverted(size, align, zeroed, ordinary),
            false => ordinary(),
        }
    }
}

impl<H: Heap> Heap for Divertible<H> {
    const IS_IN_REGION: bool = H::IS_IN_REGION;

    #[inline(always)]
    fn allocate(size: usize) -> Block {
        Self::allocate_or(size, 1, false, move || H::allocate(size))
    }
    #[inline(always)]
    fn allocate_zeroed(count: usize, size: usize) -> Block {
        Self::allocate_or(count.saturating_mul(size), 1, true, move || {
            H::allocate_zeroed(count, size)
        })
    }
    #[inline(always)]
    fn allocate_aligned(size: usize, align: usize) -> Block {
        Self::allocate_or(size, align, false, move || H::allocate_aligned(size, align))
    }
    #[inline(always)]
    fn allocate_aligned_zeroed(size: usize, align: usize) -> Block {
        Self::allocate_or(size, align, true, move || {
            H::allocate_aligned_zeroed(size, align)
        })
    }
    #[inline(always)]
    unsafe fn reallocate(block: Block, size: usize) -> Block {
        // SAFETY: the caller's promise.
        unsafe {
            match concerns::<H>(block) {
                true => reallocate::<H>(block, size),
                false => H::reallocate(block, size),
            }
        }
    }
    #[inline(always)]
    unsafe fn free(block: Block) {
        // SAFETY: the caller's promise.
        unsafe {
            match concerns::<H>(block) {
                true => free::<H>(block),
                false => H::free(block),
            }
        }
    }
    unsafe fn usable_size(block: Block) -> usize {
        // SAFETY: the caller's promise.
        unsafe {
            match is_private(block) && !block.is_null() {
                true => ask(Request::Measure, block, 0, 0),
                false => H::usable_size(block),
            }
        }
    }
}
