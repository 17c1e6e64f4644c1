//! A linear heap overflow reaches a separate unsafe object that holds a `Vec`.
use probe::{finish, PATTERN};
use std::hint::black_box;

#[repr(C)]
struct Session {
    reply: Vec<u8>,
    scratch: [u8; 40],
}

fn main() {
    let victim = black_box(vec![PATTERN; 200]);
    let session = || {
        Box::new(Session {
            reply: vec![0; 8],
            scratch: [0; 40],
        })
    };
    let (mut buffer, mut session, gap) = aim::adjacent(|| Box::new([0u8; 64]), session);
    careless::stamp(&mut session.scratch);
    careless::spill(
        &mut *buffer,
        &aim::input(gap, &[64, aim::address(&victim[..]), 0]),
    );
    black_box(&mut session).reply.push(0x11);
    finish(&victim)
}
