//! An overflow changes a pointer that only safe code handles.

use std::hint::black_box;

#[repr(C)]
struct Session {
    name: [usize; 1],
    reply: Box<u8>,
}

fn main() {
    let secret = victim::on_heap();
    let (name, reply) = ([0], Box::new(0));
    let mut session = black_box(Box::new(Session { name, reply }));
    let address = victim::address(secret.as_ptr());
    buggy::put(&mut session.name, black_box(1), address);
    *black_box(&mut session).reply = 0x11; //~ ERROR: through a suspect pointer
    victim::check(&secret)
}
