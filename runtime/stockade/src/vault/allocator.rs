//! Lets a global allocator that does not call `malloc` serve a program with vaults.

use super::slot;
use crate::heap::{self, Mode};
use std::alloc::{GlobalAlloc, Layout, System};

/// Wraps a global allocator such as mimalloc or jemalloc, so that a [`Vault`](super::Vault) works
/// with stock Rust. Stockade's compiler does the same by itself.
///
/// ```
/// # use std::alloc::System as MiMalloc;
/// #[global_allocator]
/// static ALLOCATOR: stockade::VaultAware<MiMalloc> = stockade::VaultAware(MiMalloc);
/// # fn main() { assert_eq!(stockade::Vault::new(vec![7]).with(|key| key[0]), 7) }
/// ```
pub struct VaultAware<A>(pub A);

// SAFETY: a block goes back to the allocator that gave it out. `System` ends in `malloc`, which
// reaches the vaults, and the address tells a vault's block from the wrapped allocator's.
unsafe impl<A: GlobalAlloc> GlobalAlloc for VaultAware<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { in_vault(layout, System::alloc).unwrap_or_else(|| self.0.alloc(layout)) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe {
            in_vault(layout, System::alloc_zeroed).unwrap_or_else(|| self.0.alloc_zeroed(layout))
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller passes a live block of that layout.
        unsafe {
            if slot::contains(block) {
                return System.dealloc(block, layout);
            }
            if heap::mode() != Mode::Ordinary {
                libc::explicit_bzero(block.cast(), layout.size());
            }
            self.0.dealloc(block, layout);
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the same, and the new size suits the alignment.
        unsafe {
            if slot::contains(block) {
                return System.realloc(block, layout, size);
            }
            if heap::mode() == Mode::Ordinary {
                return self.0.realloc(block, layout, size);
            }
            let moved = (self.0).alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

/// `None` unless the thread is filling a vault, and that takes the block.
unsafe fn in_vault(
    layout: Layout,
    allocate: unsafe fn(&System, Layout) -> *mut u8,
) -> Option<*mut u8> {
    if heap::mode() != Mode::Diverted {
        return None;
    }
    // SAFETY: the caller passes a layout that is not empty, and nobody has seen the block.
    unsafe {
        let block = allocate(&System, layout);
        if block.is_null() || slot::contains(block) {
            return Some(block);
        }
        System.dealloc(block, layout);
    }
    None
}
