//! A linear overflow changes the data half of a neighbour's `Box<dyn Trait>`.
use probe::{finish, PATTERN};
use std::hint::black_box;

trait Count {
    fn count(&mut self);
}
impl Count for u64 {
    fn count(&mut self) {
        *self += 1
    }
}

#[repr(C)]
struct Session {
    counter: Box<dyn Count>,
    scratch: [u8; 48],
}

fn main() {
    let victim = black_box(vec![PATTERN; 200]);
    let session = || {
        Box::new(Session {
            counter: Box::new(0u64),
            scratch: [0; 48],
        })
    };
    let (mut buffer, mut session, gap) = aim::adjacent(|| Box::new([0u8; 64]), session);
    careless::stamp(&mut session.scratch);
    careless::spill(&mut *buffer, &aim::input(gap, &[aim::address(&victim[..])]));
    black_box(&mut session).counter.count();
    finish(&victim)
}
