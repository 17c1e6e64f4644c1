//! An executable to which the test links the library `other`.

use std::env;

unsafe extern "C" {
    safe fn other_work(is_aimed: bool) -> u8;
}

fn main() {
    let (victim, secret) = (env::args().nth(1).unwrap(), vec![7_u8; 32]);
    let worker = std::thread::spawn(|| other_work(false));
    println!(
        "{}",
        worker.join().unwrap() + other_work(victim == "library")
    );
    if victim == "executable" {
        let address = format!("{:p}", secret.as_ptr());
        careless::touch(usize::from_str_radix(&address[2..], 16).unwrap());
    }
}
