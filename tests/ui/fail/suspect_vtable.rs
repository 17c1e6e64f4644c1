//! An overflow gives a trait object a vtable of the attacker's making.

use std::hint::black_box;

#[repr(C)]
struct Session {
    name: [usize; 1],
    on_close: Box<dyn Fn()>,
}

fn wipe(_: f32) {
    victim::check(&[0])
}

fn main() {
    let (name, on_close) = ([0], Box::new(|| ()));
    let mut session = black_box(Box::new(Session { name, on_close }));
    let table = black_box([victim::address(wipe as *const ()); 8]);
    let address = victim::address(table.as_ptr());
    buggy::put(&mut session.name, black_box(2), address);
    (black_box(&session).on_close)(); //~ ERROR: no function of the right type
}
