//! Unsafe code only reads, but it takes a number for a reference, which safe code then writes.

use std::cell::Cell;
use std::hint::black_box;

#[repr(C)]
struct Table<'a> {
    counters: [&'a Cell<u8>; 1],
    input: usize,
}

#[inline(never)]
fn entry<T>(entries: &[T], index: usize) -> &T {
    // SAFETY: None; the index is not checked.
    unsafe { &*entries.as_ptr().wrapping_add(index) }
}

fn main() {
    let (secret, counter) = (victim::on_heap(), Cell::new(0));
    let (counters, input) = ([&counter], victim::address(secret.as_ptr()));
    let table = black_box(Table { counters, input });
    entry(&table.counters, black_box(1)).set(0x11); //~ ERROR: through a suspect pointer
    victim::check(&secret)
}
