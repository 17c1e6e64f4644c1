//! The memory of one thread's stacks.
//!
//! ```text
//! safe space      | guard | room to grow | safe stack |
//! locals          | guard | signal stack | room to grow | mirror | slack |
//! locals-data     | room to grow | mirror of plain data | slack |
//! held locals     | room to grow | held mirror | slack |
//! ```
//!
//! Each of the two further mirrors exists only in a program that has such locals. They have no guard,
//! which would cost each thread more of the mappings that Linux counts.
//!
//! Only the main thread has room to grow, since the program may raise its own stack limit.

use super::mirror::{FURTHER_SPACES, SLACK, further_wanted};
use crate::memory::space::Space;
use crate::system::layout::{GIB, KIB, PAGE};
use crate::system::lock::Locked;
use crate::system::policy::POLICY;
use crate::system::ranges::Span;
use crate::system::sys;

const GUARD: usize = 64 * KIB;
const SMALLEST_STACK: usize = 64 * KIB;
/// Large, since it also stands in for std's alternate stack, on which a violation may be reported.
const SIGNAL_STACK: usize = 512 * KIB;
/// How much of a stack keeps its pages while it waits for another thread.
const KEPT_WARM: usize = 32 * KIB;
/// How far the main thread's stack can grow.
const LARGEST_MAIN_STACK: usize = 64 * GIB;
/// A mirror is given no more than this part of the region to grow into. Deeper frames are mirrored
/// in pieces, like those of a coroutine.
const MIRROR_SHARE: usize = 64;
const FRUGAL_MIRROR: usize = 1024 * KIB;
/// From Linux 6.13 on, this makes pages fault without splitting their mapping.
const MADV_GUARD_INSTALL: core::ffi::c_int = 102;

#[derive(Clone, Copy, PartialEq)]
pub enum Growth {
    Fixed,
    WithLimit,
    /// As `Fixed`, among so many threads that addresses and mappings may run out.
    Frugal,
}

#[derive(Clone, Copy)]
pub struct Stacks {
    safe_block: Span,
    unsafe_block: Span,
    /// Where the mirror in each of the [`FURTHER_SPACES`] starts, or 0.
    further_starts: [usize; 2],
    /// How many bytes of the safe stack are usable, and how many of the mirror with its slack.
    depths: [usize; 2],
}

/// The sizes of the safe stack and of its mirror for a thread that asked for `size` bytes.
fn sizes(size: usize) -> [usize; 2] {
    let fitted = |space: Space, size: usize| size.clamp(SMALLEST_STACK, space.bounds().len() / 8);
    let with_locals = size.saturating_add(POLICY.stack_size.unwrap_or(0));
    let mirror = POLICY.stack_size.unwrap_or(fitted(Space::LOCALS, size));
    [fitted(Space::SAFE, with_locals), mirror].map(|bytes| sys::pages(0, bytes).len())
}

fn block_sizes(size: usize, growth: Growth) -> [usize; 2] {
    let [mut safe, mut mirror] = sizes(size);
    if growth == Growth::WithLimit {
        safe = safe.max(sizes(LARGEST_MAIN_STACK)[0]);
        mirror = mirror.max(sizes(Space::LOCALS.bounds().len() / MIRROR_SHARE)[1]);
    }
    if growth == Growth::Frugal && POLICY.stack_size.is_none() {
        mirror = mirror.min(FRUGAL_MIRROR);
    }
    [GUARD + safe, GUARD + SIGNAL_STACK + mirror + SLACK]
}

impl Stacks {
    pub const NONE: Self = Self {
        safe_block: Span::EMPTY,
        unsafe_block: Span::EMPTY,
        further_starts: [0; 2],
        depths: [0; 2],
    };

    pub fn map(size: usize, growth: Growth, locked: &Locked) -> Option<Self> {
        let [safe_size, unsafe_size] = block_sizes(size, growth);
        let safe_block = Space::SAFE.allocate(safe_size, PAGE, locked)?;
        let Some(unsafe_block) = Space::LOCALS.allocate(unsafe_size, PAGE, locked) else {
            // SAFETY: nobody has seen the block.
            unsafe { Space::SAFE.release(safe_block, locked) };
            return None;
        };
        let mut stacks = Self {
            safe_block,
            unsafe_block,
            ..Self::NONE
        };
        let has_further = stacks.allocate_further(locked).is_some();
        // SAFETY: the blocks were just allocated, and nobody has seen them.
        unsafe {
            let signal = Space::LOCALS.commit(stacks.signal(), sys::READ_WRITE);
            if has_further && signal.is_ok() && stacks.deepen(size, locked).is_some() {
                if growth == Growth::Frugal {
                    stacks.absorb_guards();
                }
                return Some(stacks);
            }
            stacks.unmap(locked);
        }
        None
    }

    /// Lets the blocks of all threads merge into a few of the mappings that Linux counts.
    ///
    /// # Safety
    /// The caller must hold the lock.
    unsafe fn absorb_guards(self) {
        for (space, block) in [
            (Space::SAFE, self.safe_block),
            (Space::LOCALS, self.unsafe_block),
        ] {
            let guard = Span::sized(block.start, GUARD);
            // SAFETY: the pages are this thread's, and fault before and after.
            unsafe {
                if sys::advise(guard, MADV_GUARD_INSTALL).is_ok() {
                    let _ = space.commit(guard, sys::READ_WRITE);
                }
            }
        }
    }

    fn allocate_further(&mut self, locked: &Locked) -> Option<()> {
        let wanted = further_wanted();
        for index in (0..wanted.len()).filter(|&index| wanted[index]) {
            let block =
                FURTHER_SPACES[index].allocate(self.mirror().len() + SLACK, PAGE, locked)?;
            self.further_starts[index] = block.start;
        }
        Some(())
    }

    /// Makes the stacks usable for `size` bytes of frames, as far as their room goes.
    pub fn deepen(&mut self, size: usize, _: &Locked) -> Option<()> {
        let [safe, mirror] = sizes(size);
        // A frame may start in the guard of the safe stack, and be used before it touches that.
        let wanted = [safe, GUARD + mirror + SLACK];
        for (space, block) in self.further_blocks() {
            let used = Span::new(block.end - block.len().min(wanted[1]), block.end);
            // SAFETY: the pages are this thread's, and those that are in use keep their contents.
            unsafe { space.commit(used, sys::READ_WRITE) }.ok()?;
        }
        let rooms = [
            (Space::SAFE, self.safe_block.start + GUARD, self.safe_block),
            (Space::LOCALS, self.signal().end, self.unsafe_block),
        ];
        // The mirror comes first, so that no frame is ever without one.
        for (index, (space, floor, block)) in rooms.into_iter().enumerate().rev() {
            let depth = wanted[index].min(block.end - floor);
            if depth > self.depths[index] {
                let added = Span::new(block.end - depth, block.end - self.depths[index]);
                // SAFETY: the pages are part of this thread's block, and were not in use.
                unsafe { space.commit(added, sys::READ_WRITE) }.ok()?;
                self.depths[index] = depth;
            }
        }
        Some(())
    }

    pub fn fit(self, size: usize) -> bool {
        let usable = [GUARD + self.safe().len(), self.unsafe_block.len()];
        usable == block_sizes(size, Growth::Fixed)
    }

    /// # Safety
    /// No thread may be using the stacks.
    pub unsafe fn unmap(self, locked: &Locked) {
        // SAFETY: the caller's promise.
        unsafe {
            Space::SAFE.release(self.safe_block, locked);
            Space::LOCALS.release(self.unsafe_block, locked);
            for (space, block) in self.further_blocks() {
                space.release(block, locked);
            }
        }
    }

    /// Returns the pages that a deep recursion touched. It has probed each page of the safe stack.
    ///
    /// # Safety
    /// No frame may be on the stacks.
    pub unsafe fn trim_if_deep(self) {
        if sys::is_touched(Span::sized(self.safe().end - 2 * KEPT_WARM, KEPT_WARM)) {
            // SAFETY: the caller's promise.
            unsafe { self.trim(KEPT_WARM) };
        }
    }

    /// Returns all but the first `kept` bytes of each stack.
    ///
    /// # Safety
    /// No frame may be on the stacks.
    pub unsafe fn trim(self, kept: usize) {
        let unsafe_part = Span::new(self.signal().start, self.mirror().end);
        let without_slack = |(_, block): (Space, Span)| Span::new(block.start, block.end - SLACK);
        let further = self.further_blocks().map(without_slack);
        for stack in further
            .chain([self.safe(), unsafe_part])
            .filter(|it| !it.is_empty())
        {
            let cold = Span::new(stack.start, stack.end - kept);
            // SAFETY: the caller's promise.
            let _ = unsafe { sys::advise(cold, libc::MADV_DONTNEED) };
        }
    }

    pub fn safe(self) -> Span {
        Span::new(self.safe_block.end - self.depths[0], self.safe_block.end)
    }

    pub fn signal(self) -> Span {
        match self.unsafe_block.is_empty() {
            true => Span::EMPTY,
            false => Span::sized(self.unsafe_block.start + GUARD, SIGNAL_STACK),
        }
    }

    pub fn further_mirrors(self) -> [Option<usize>; 2] {
        self.further_starts
            .map(|start| (start != 0).then_some(start))
    }

    fn further_blocks(self) -> impl Iterator<Item = (Space, Span)> {
        let block = move |start| Span::sized(start, self.mirror().len() + SLACK);
        let starts = FURTHER_SPACES.into_iter().zip(self.further_mirrors());
        starts.filter_map(move |(space, start)| Some((space, block(start?))))
    }

    /// With its room to grow. It is no longer than the safe stack can become, since an address
    /// below that belongs to something else.
    pub fn mirror(self) -> Span {
        let end = self.unsafe_block.end - SLACK;
        let longest = self.safe_block.len() - GUARD;
        Span::new(self.signal().end.max(end.saturating_sub(longest)), end)
    }
}
