//! Function pointers that are kept in unsafe memory may still be cast, and may lead into libc.

use std::ffi::{c_char, c_int};
use std::hint::black_box;
use std::mem::transmute;

unsafe extern "C" {
    fn atoi(text: *const c_char) -> c_int;
}

struct Table {
    scratch: [u8; 8],
    erased: unsafe fn(*const ()) -> usize,
    with_spare_argument: extern "C" fn(c_int, c_int) -> c_int,
    from_libc: unsafe extern "C" fn(*const c_char) -> c_int,
}

fn length(text: &&str) -> usize {
    text.len()
}

extern "C" fn double(number: c_int) -> c_int {
    2 * number
}

fn main() {
    // SAFETY: the first types have the same ABI. The second pair is how C libraries call handlers.
    let mut table = Box::new(unsafe {
        Table {
            scratch: [0; 8],
            erased: transmute::<fn(&&str) -> usize, unsafe fn(*const ()) -> usize>(length),
            with_spare_argument: transmute::<
                extern "C" fn(c_int) -> c_int,
                extern "C" fn(c_int, c_int) -> c_int,
            >(double),
            from_libc: atoi,
        }
    });
    buggy::put(&mut table.scratch, black_box(1), 1);
    let (table, text) = (black_box(&table), "four");
    assert_eq!((table.with_spare_argument)(21, 0), 42);
    // SAFETY: each gets the kind of pointer that it expects.
    unsafe {
        assert_eq!((table.erased)((&raw const text).cast()), 4);
        assert_eq!((table.from_libc)(c"17".as_ptr()), 17);
    }
}
