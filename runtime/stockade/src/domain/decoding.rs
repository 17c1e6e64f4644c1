//! postcard's decoder, with a limit on its recursion. The input of a sandboxed parser chooses how
//! deep its result is, and must not be able to overflow the caller's stack.

use super::Fault;
use postcard::de_flavors::{Flavor, Slice};
use serde::de::DeserializeOwned;
use std::arch::asm;
use std::cell::Cell;

/// Half the stack of a thread that Rust starts.
const MOST_STACK: usize = 1 << 20;

/// The address of a local would not do, since Stockade keeps some on a second stack.
#[inline(always)]
fn stack_position() -> usize {
    let position;
    // SAFETY: it only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) position, options(nomem, nostack, preserves_flags)) };
    position
}

/// Each level of a recursive type starts with a tag or a length, which is read by `pop`.
struct Shallow<'a> {
    bytes: Slice<'a>,
    floor: usize,
    is_too_deep: &'a Cell<bool>,
}

impl<'a> Flavor<'a> for Shallow<'a> {
    type Remainder = &'a [u8];
    type Source = &'a [u8];

    #[inline]
    fn pop(&mut self) -> postcard::Result<u8> {
        if stack_position() < self.floor {
            self.is_too_deep.set(true);
            return Err(postcard::Error::SerdeDeCustom);
        }
        self.bytes.pop()
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.bytes.size_hint()
    }

    #[inline]
    fn try_take_n(&mut self, count: usize) -> postcard::Result<&'a [u8]> {
        self.bytes.try_take_n(count)
    }

    fn finalize(self) -> postcard::Result<&'a [u8]> {
        self.bytes.finalize()
    }
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    let is_too_deep = Cell::new(false);
    let mut decoder = postcard::Deserializer::from_flavor(Shallow {
        bytes: Slice::new(bytes),
        floor: stack_position().saturating_sub(MOST_STACK),
        is_too_deep: &is_too_deep,
    });
    match (T::deserialize(&mut decoder), decoder.finalize()) {
        _ if is_too_deep.get() => Err(Fault::invalid("it is nested too deeply")),
        (Ok(value), Ok([])) => Ok(value),
        (Ok(_), _) => Err(Fault::invalid("bytes are left over")),
        (Err(error), _) => Err(Fault::invalid(error)),
    }
}
