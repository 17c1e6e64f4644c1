//! How the runtime's `malloc` reaches the private heaps that the `stockade` crate keeps.

/// What `malloc` and its family do on this thread.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Mode {
    Ordinary,
    /// Ordinary blocks are zeroed when they are freed or moved.
    Wiping,
    /// The same, and new blocks are asked of the [`Handler`].
    Diverted,
}

#[derive(Clone, Copy)]
#[repr(usize)]
pub enum Request {
    Allocate,
    Resize,
    Free,
    Measure,
}

pub type Handler =
    unsafe extern "C" fn(Request, block: *mut u8, size: usize, align: usize) -> *mut u8;

/// The answer to [`Request::Allocate`] that asks for an ordinary block.
pub const DECLINED: *mut u8 = core::ptr::without_provenance_mut(DECLINED_ADDRESS);
pub const DECLINED_ADDRESS: usize = 1;
