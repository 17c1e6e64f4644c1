//! What is particular to the build with domains and vaults, whose heaps can be diverted.

use crate::memory::heap::{self, Block, Heap};
use stockade_abi::symbol;

pub use crate::domains::{
    ArenaHeap, HeldHeap, IndexedHeap, ProtectedHeap, SafeHeap, UnsafeHeap, install,
};

#[unsafe(export_name = symbol!(runtime_with_domains))]
static SELECTOR: () = ();

#[unsafe(export_name = symbol!(safe_malloc))]
extern "C" fn safe_malloc(size: usize) -> Block {
    SafeHeap::allocate(size)
}

#[unsafe(export_name = symbol!(free))]
unsafe extern "C" fn free(block: Block) {
    // SAFETY: a trusted caller passes null or a live block.
    unsafe { heap::free_any::<SafeHeap, HeldHeap, UnsafeHeap>(block) }
}
