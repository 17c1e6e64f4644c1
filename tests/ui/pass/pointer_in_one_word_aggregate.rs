//! rustc passes an array or a `repr(C)` struct of one word as an integer, and the analysis must
//! still follow the pointer in it.

use std::hint::black_box;

#[repr(C)]
struct Handle(*mut u64);

trait Open {
    fn open(&self, handle: Handle) -> *mut u64;
}

impl Open for () {
    fn open(&self, handle: Handle) -> *mut u64 {
        black_box(handle).0
    }
}

#[inline(never)]
fn first(pointers: [*mut u64; 1]) -> *mut u64 {
    black_box(pointers)[0]
}

#[inline(never)]
fn wrap(pointer: *mut u64) -> [*mut u64; 1] {
    [pointer]
}

/// A macro, so that each route has an allocation site and a write of its own.
macro_rules! write_after {
    ($route:expr) => {{
        let mut numbers = vec![1u64; 2];
        let back: *mut u64 = $route(numbers.as_mut_ptr());
        // SAFETY: each route gives back the pointer that it got.
        unsafe { back.offset(black_box(1)).write(2) };
        assert_eq!(numbers, [1, 2]);
    }};
}

fn main() {
    write_after!(|pointer| first([pointer]));
    write_after!(|pointer| wrap(pointer)[0]);
    write_after!(|pointer| black_box::<&dyn Open>(&()).open(Handle(pointer)));
    let open: fn(Handle) -> *mut u64 = |handle| black_box(handle).0;
    write_after!(|pointer| black_box(open)(Handle(pointer)));
}
