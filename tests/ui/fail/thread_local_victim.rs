//! A thread-local that only safe code uses is safe, even beside one that unsafe code writes.

use std::cell::RefCell;

thread_local! {
    static SECRET: RefCell<[u8; 64]> = const { RefCell::new([victim::PATTERN; 64]) };
    static BUFFER: RefCell<[u8; 64]> = const { RefCell::new([1; 64]) };
}

fn main() {
    let address = SECRET.with_borrow(|secret| victim::address(secret.as_ptr()));
    BUFFER.with_borrow_mut(|buffer| {
        let offset = address.wrapping_sub(victim::address(buffer.as_ptr()));
        *buggy::element(buffer, offset) = 0x11; //~ ERROR: write
    });
    SECRET.with_borrow(|secret| victim::check(secret))
}
