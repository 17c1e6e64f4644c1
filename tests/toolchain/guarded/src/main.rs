//! A bug changes the pointer to a held counter, so that it leads to another held value.

use std::hint::black_box;

use stockade::Protected;

#[repr(C)]
struct Session {
    name: [u8; 8],
    counter: Box<u8>,
    plain: Box<u8>,
    protected: Box<Protected<u8>>,
}

fn main() {
    let mut session = black_box(Box::new(Session {
        name: [0; 8],
        counter: Box::new(0),
        plain: Box::new(0),
        protected: Box::new(Protected::new(0)),
    }));
    let victim = match std::env::args().nth(1).unwrap().as_str() {
        "plain" => format!("{:p}", session.plain),
        "protected" => format!("{:p}", session.protected),
        _ => format!("{:p}", session.counter),
    };
    let address = usize::from_str_radix(&victim[2..], 16).unwrap();
    let long_name = [[b'x'; 8], address.to_ne_bytes()].concat();
    careless::spill(&mut session.name, &long_name);

    let session = black_box(Box::leak(session));
    *session.plain += 1;
    **session.protected += 1;
    *session.counter += 10;
    let session = black_box(session);
    println!("{} {}", session.plain, **session.protected);
}
