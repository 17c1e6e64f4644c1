//! An overflow changes a function pointer to a function of another type.

use std::hint::black_box;

#[repr(C)]
struct Session {
    name: [usize; 1],
    on_close: fn(),
}

fn wipe(_: f32) {
    victim::check(&[0])
}

fn main() {
    let (name, on_close) = ([0], || ());
    let mut session = black_box(Box::new(Session { name, on_close }));
    let address = victim::address(wipe as *const ());
    buggy::put(&mut session.name, black_box(1), address);
    (black_box(&session).on_close)(); //~ ERROR: no function of the right type
}
