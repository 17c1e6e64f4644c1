//! A buffer whose owner is in unsafe memory is still out of an overflow's reach.
//@error-in-other-file: (held memory)

use std::hint::black_box;

struct Session {
    scratch: [u8; 8],
    secret: Vec<u8>,
}

fn main() {
    let (scratch, secret) = ([0; 8], victim::on_heap());
    let mut session = black_box(Box::new(Session { scratch, secret }));
    black_box(&mut session).secret[0] = victim::PATTERN;
    let offset = victim::distance(session.scratch.as_ptr(), session.secret.as_ptr());
    buggy::put(&mut session.scratch, offset, 0x11);
    victim::check(&session.secret)
}
