//! The memory that host and guest share: a page of header, and a window for values.

use super::Fault;
use crate::abi::fault::Report;
use std::slice;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize};

const HEADER_SIZE: usize = 4096;

/// What one side says when it ends its turn. Positions are offsets in the window.
#[derive(Clone, Copy)]
pub enum Message {
    // From the host.
    /// The arguments end at `end`. If `is_direct`, the host can reach the guest's own memory.
    Call {
        function: usize,
        end: usize,
        is_direct: bool,
    },
    /// The guest's request is done, and whatever answers it ends at `end`.
    Done {
        end: usize,
    },
    /// The nested call failed, and its fault ends at `end`.
    Failed {
        end: usize,
    },

    // From the guest.
    /// It has started, and has a byte at `address`.
    Ready {
        address: usize,
    },
    Return {
        end: usize,
    },
    /// It wants the bytes of this argument at `address`.
    Fetch {
        argument: usize,
        address: usize,
    },
    Nested {
        function: usize,
        start: usize,
        end: usize,
    },
    /// It has filled in the report, and will never run again.
    Ended,
}

/// Every field is valid with any bits.
#[repr(C)]
pub struct Header {
    pub report: Report,
    /// Whose turn it is, on the process back end.
    pub turn: AtomicU32,
    /// Not 0 if the guest had no state when this call began.
    pub was_pristine: AtomicU8,
    message: [AtomicUsize; 4],
}

#[derive(Clone, Copy)]
pub struct Mailbox {
    start: *mut u8,
    size: usize,
}

// SAFETY: the memory is tied to no thread.
unsafe impl Send for Mailbox {}

impl Mailbox {
    pub fn size_for(buffer_size: usize) -> usize {
        buffer_size.min(1 << 46).next_multiple_of(HEADER_SIZE) + HEADER_SIZE
    }

    /// # Safety
    /// The range must be whole pages, and stay accessible while any copy of the result is used.
    pub unsafe fn new(start: *mut u8, size: usize) -> Self {
        Self { start, size }
    }

    pub fn start(self) -> *mut u8 {
        self.start
    }

    pub fn size(self) -> usize {
        self.size
    }

    pub fn header(&self) -> &Header {
        // SAFETY: see `new`. The header is made of atomic integers.
        unsafe { &*self.start.cast() }
    }

    pub fn window(self) -> Window {
        Window {
            start: self.start.wrapping_add(HEADER_SIZE),
            size: self.size - HEADER_SIZE,
        }
    }

    pub fn post(self, message: Message) {
        let words = match message {
            Message::Call {
                function,
                end,
                is_direct,
            } => [1, function, end, is_direct.into()],
            Message::Done { end } => [2, end, 0, 0],
            Message::Failed { end } => [3, end, 0, 0],
            Message::Ready { address } => [4, address, 0, 0],
            Message::Return { end } => [5, end, 0, 0],
            Message::Fetch { argument, address } => [6, argument, address, 0],
            Message::Nested {
                function,
                start,
                end,
            } => [7, function, start, end],
            Message::Ended => [8, 0, 0, 0],
        };
        for (slot, word) in self.header().message.iter().zip(words) {
            slot.store(word, Relaxed);
        }
    }

    pub fn collect(self) -> Result<Message, Fault> {
        Ok(
            match self
                .header()
                .message
                .each_ref()
                .map(|word| word.load(Relaxed))
            {
                [1, function, end, direct] => Message::Call {
                    function,
                    end,
                    is_direct: direct != 0,
                },
                [2, end, ..] => Message::Done { end },
                [3, end, ..] => Message::Failed { end },
                [4, address, ..] => Message::Ready { address },
                [5, end, ..] => Message::Return { end },
                [6, argument, address, _] => Message::Fetch { argument, address },
                [7, function, start, end] => Message::Nested {
                    function,
                    start,
                    end,
                },
                [8, ..] => return Err(Fault::reported(&self.header().report)),
                _ => return Err(Fault::invalid("an unknown message")),
            },
        )
    }
}

/// A part of a mailbox. A helper that has gone wrong may change it at any time, so the host only
/// ever copies bytes out of it, and examines the copy.
#[derive(Clone, Copy)]
pub struct Window {
    start: *mut u8,
    size: usize,
}

impl Window {
    pub fn size(self) -> usize {
        self.size
    }

    pub fn part(self, offset: usize, size: usize) -> Option<Self> {
        (offset.checked_add(size)? <= self.size).then(|| Self {
            start: self.start.wrapping_add(offset),
            size,
        })
    }

    pub fn after(self, offset: usize) -> Option<Self> {
        self.part(offset, self.size.checked_sub(offset)?)
    }

    pub fn offset_of(self, bytes: &[u8]) -> usize {
        bytes.as_ptr().addr().wrapping_sub(self.start.addr())
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the range lies in a mailbox, and this side writes no part while it reads it.
        unsafe { slice::from_raw_parts(self.start, self.size) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the range lies in a mailbox, and the parts that are in use do not overlap.
        unsafe { slice::from_raw_parts_mut(self.start, self.size) }
    }
}

#[cfg(test)]
impl Window {
    pub fn leaked(size: usize) -> Self {
        let start = vec![0; size].leak().as_mut_ptr();
        Self { start, size }
    }
}
