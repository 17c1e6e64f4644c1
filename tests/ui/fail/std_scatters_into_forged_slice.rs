//! The forged slice reaches the kernel inside an `iovec`.
//@error-in-other-file: 8 bytes
#![forbid(unsafe_code)]

use std::io::{IoSliceMut, Read};

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let mut zeros = std::fs::File::open("/dev/zero").unwrap();
    let mut parts = [IoSliceMut::new(buggy::window(&mut buffer, offset, 8))];
    assert_eq!(zeros.read_vectored(&mut parts).unwrap(), 8);
    victim::check(&secret)
}
