//! The memory of one thread's stacks.
//!
//! ```text
//! safe space      | guard | safe stack |
//! unsafe region   | guard | signal stack | reserve | unsafe stack | slack |
//! ```

use crate::layout::{KIB, PAGE};
use crate::lock::Locked;
use crate::memory::space::Class;
use crate::ranges::Span;
use crate::startup::POLICY;
use crate::sys;

const GUARD: usize = 64 * KIB;
/// Large, since it also takes the handlers that did not ask for an alternate stack.
const SIGNAL_STACK: usize = 512 * KIB;
/// For reporting an overflow. Frames test the limit, so the unsafe stack needs no guard.
pub const RESERVE: usize = 32 * KIB;
/// Keeps a short overflow of the first frame away from whatever is mapped next.
const SLACK: usize = 64 * KIB;
/// How much of a stack keeps its pages while it waits for another thread.
const KEPT_WARM: usize = 32 * KIB;

#[derive(Clone, Copy)]
pub struct Stacks {
    safe_block: Span,
    unsafe_block: Span,
}

impl Stacks {
    pub const NONE: Self = Self {
        safe_block: Span::EMPTY,
        unsafe_block: Span::EMPTY,
    };

    /// The sizes of the two blocks for a thread that asked for a stack of `size` bytes.
    fn block_sizes(size: usize) -> [usize; 2] {
        let fitted = |class: Class| size.clamp(64 * KIB, class.bounds().len() / 8);
        let objects = POLICY.stack_size.unwrap_or(fitted(Class::Unsafe));
        let rest = GUARD + SIGNAL_STACK + RESERVE + SLACK;
        [GUARD + fitted(Class::Safe), rest.saturating_add(objects)].map(|n| sys::pages(0, n).len())
    }

    pub fn map(size: usize, locked: &Locked) -> Option<Self> {
        let [safe_size, unsafe_size] = Self::block_sizes(size);
        let safe_block = map_block(Class::Safe, safe_size, locked)?;
        let Some(unsafe_block) = map_block(Class::Unsafe, unsafe_size, locked) else {
            // SAFETY: nobody has seen the block.
            unsafe { Class::Safe.release(safe_block, locked) };
            return None;
        };
        Some(Self {
            safe_block,
            unsafe_block,
        })
    }

    pub fn fit(self, size: usize) -> bool {
        [self.safe_block.len(), self.unsafe_block.len()] == Self::block_sizes(size)
    }

    /// # Safety
    /// No thread may be using the stacks.
    pub unsafe fn unmap(self, locked: &Locked) {
        // SAFETY: the caller's promise.
        unsafe {
            Class::Safe.release(self.safe_block, locked);
            Class::Unsafe.release(self.unsafe_block, locked);
        }
    }

    /// Returns the pages that a deep recursion touched.
    ///
    /// # Safety
    /// No thread may be using the stacks.
    pub unsafe fn trim(self) {
        let unsafe_part = Span::new(self.signal().start, self.unsafe_objects().end);
        for stack in [self.safe(), unsafe_part] {
            let cold = Span::new(stack.start, stack.end - KEPT_WARM);
            // SAFETY: the caller's promise.
            let _ = unsafe { sys::advise(cold, libc::MADV_DONTNEED) };
        }
    }

    pub fn safe(self) -> Span {
        Span::new(self.safe_block.start + GUARD, self.safe_block.end)
    }

    pub fn signal(self) -> Span {
        match self.unsafe_block.is_empty() {
            true => Span::EMPTY,
            false => Span::sized(self.unsafe_block.start + GUARD, SIGNAL_STACK),
        }
    }

    pub fn unsafe_objects(self) -> Span {
        Span::new(self.signal().end + RESERVE, self.unsafe_block.end - SLACK)
    }
}

fn map_block(class: Class, size: usize, locked: &Locked) -> Option<Span> {
    let block = class.allocate(size, PAGE, locked)?;
    let usable = Span::new(block.start + GUARD, block.end);
    // SAFETY: the block was just allocated, and nobody has seen it.
    unsafe {
        let committed = class.commit(usable, sys::READ_WRITE);
        committed
            .inspect_err(|_| class.release(block, locked))
            .ok()?;
    }
    Some(block)
}
