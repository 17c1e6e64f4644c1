//! An overflow changes an index, with which safe code updates another user's account.
use probe::{finish, PATTERN};
use std::hint::black_box;

#[repr(C)]
struct Session {
    user: usize,
    scratch: [u8; 56],
}

fn main() {
    let mut accounts = black_box(vec![[PATTERN; 64]; 4]);
    let session = || {
        Box::new(Session {
            user: 3,
            scratch: [0; 56],
        })
    };
    let (mut buffer, mut session, gap) = aim::adjacent(|| Box::new([0u8; 64]), session);
    careless::stamp(&mut session.scratch);
    careless::spill(&mut *buffer, &aim::input(gap, &[0]));
    accounts[black_box(&session).user][0] = 0x11;
    finish(&accounts[0])
}
