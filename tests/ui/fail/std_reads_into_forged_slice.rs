//! The kernel does the write, and trusted code makes the call.
//@error-in-other-file: 8 bytes
#![forbid(unsafe_code)]

use std::io::Read;

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let mut zeros = std::fs::File::open("/dev/zero").unwrap();
    zeros
        .read_exact(buggy::window(&mut buffer, offset, 8))
        .unwrap();
    victim::check(&secret)
}
