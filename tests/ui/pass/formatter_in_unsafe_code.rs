//! The analysis does not follow which `Formatter` a `fmt` method gets, and yet unsafe code may
//! write it.

use std::fmt::{self, Debug, Formatter};
use std::hint::black_box;

struct Address(usize);

impl Debug for Address {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // SAFETY: the pointer comes from a live reference.
        let f = unsafe { &mut *black_box(&raw mut *f) };
        // This changes the formatter's flags for a moment.
        fmt::Pointer::fmt(&(self.0 as *const u8), f)
    }
}

fn main() {
    let address = Address(black_box(0x10));
    assert_eq!(format!("{address:?}"), "0x10");
    let nested = format!("{:#?}", Some(address));
    assert_eq!(nested, "Some(\n    0x0000000000000010,\n)");
}
