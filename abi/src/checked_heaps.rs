//! The *checked heaps*: all but the safe one. They share one copy of mimalloc's code, whose functions
//! take the *record* of a heap as their first argument.

use crate::Enumeration;
use crate::arenas::Arena;

/// A heap has the number of its arena. That of held memory, which is no arena, comes after them.
pub const HELD: usize = Arena::ALL.len();
pub const COUNT: usize = HELD + 1;
/// This heap and those after it give out held memory.
pub const FIRST_HELD: usize = Arena::Indexed as usize;

enumeration! {
    /// A record starts with the site that the heap's checks name. These words follow it.
    pub enum RecordWord {
        /// What the heap's checks admit without asking the runtime, which sets these two.
        RangeStart = "range_start",
        RangeSize = "range_size",
        Number = "number",
        /// The addresses of the heap's statics.
        Zeroed = "zeroed",
        Initialised = "initialised",
        /// An offset into the array that has the thread-locals of all heaps.
        ThreadLocals = "thread_locals",
    }
}

enumeration! {
    /// What mimalloc calls of the runtime, which answers for each heap apart.
    pub enum HeapImport {
        Mmap = "mmap",
        Munmap = "munmap",
        Mprotect = "mprotect",
        Madvise = "madvise",
        Syscall = "syscall",
        Prctl = "prctl",
        DescribeBlocks = "describe_blocks",
        KeyCreate = "pthread_key_create",
        Atfork = "pthread_atfork",
    }
}
