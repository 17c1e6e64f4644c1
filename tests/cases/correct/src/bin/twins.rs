//! Pairs of functions that compile to the same code, which LLVM merges: the accessors and
//! destructors of two thread-locals, and two callbacks for C.
use std::cell::RefCell;
use std::ffi::{c_int, c_void};

thread_local! {
    static UNSIGNED: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
    static SIGNED: RefCell<Vec<i32>> = const { RefCell::new(Vec::new()) };
}

type Comparison = unsafe extern "C" fn(*const c_void, *const c_void) -> c_int;

unsafe extern "C" fn by_age(left: *const c_void, right: *const c_void) -> c_int {
    // SAFETY: `qsort` passes two elements of an array of `c_int`.
    unsafe { *left.cast::<c_int>() - *right.cast::<c_int>() }
}

unsafe extern "C" fn by_height(left: *const c_void, right: *const c_void) -> c_int {
    // SAFETY: As above.
    unsafe { *left.cast::<c_int>() - *right.cast::<c_int>() }
}

fn sorted(mut numbers: [c_int; 3], comparison: Comparison) -> [c_int; 3] {
    let start = numbers.as_mut_ptr().cast();
    // SAFETY: The count and the size are those of `numbers`.
    unsafe { libc::qsort(start, numbers.len(), size_of::<c_int>(), Some(comparison)) };
    numbers
}

fn main() {
    UNSIGNED.with_borrow_mut(|numbers| numbers.push(1));
    SIGNED.with_borrow_mut(|numbers| numbers.push(2));
    UNSIGNED.with_borrow(|unsigned| {
        SIGNED.with_borrow(|signed| assert_eq!(format!("{unsigned:?} {signed:?}"), "[1] [2]"))
    });
    assert_eq!(sorted([30, 10, 20], by_age), [10, 20, 30]);
    assert_eq!(sorted([170, 180, 160], by_height), [160, 170, 180]);
    println!("ok");
}
