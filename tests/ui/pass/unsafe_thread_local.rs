//! Each thread has its own copy of a thread-local that unsafe code writes, with its initial value.

use std::cell::RefCell;

thread_local!(static BYTES: RefCell<[u8; 4]> = const { RefCell::new([7; 4]) });

fn mark(index: usize) -> [u8; 4] {
    BYTES.with_borrow_mut(|bytes| {
        buggy::put(bytes, index, 1);
        *bytes
    })
}

fn main() {
    assert_eq!(mark(0), [1, 7, 7, 7]);
    assert_eq!(std::thread::spawn(|| mark(1)).join().unwrap(), [7, 1, 7, 7]);
    assert_eq!(mark(2), [1, 7, 1, 7]);
}
