//! Dropping a box whose pointer an overflow has changed would free the victim.

use std::hint::black_box;

#[repr(C)]
struct Session {
    name: [usize; 1],
    reply: Option<Box<[u8; victim::SIZE]>>,
}

fn main() {
    let secret = victim::on_heap();
    let (name, reply) = ([0], Some(Box::new([0; _])));
    let mut session = black_box(Box::new(Session { name, reply }));
    let address = victim::address(secret.as_ptr());
    buggy::put(&mut session.name, black_box(1), address);
    black_box(&mut session).reply = None; //~ ERROR: not in the held or unsafe heap
    black_box(vec![0x11u8; victim::SIZE]);
    victim::check(&secret)
}
