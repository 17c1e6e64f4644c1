//! The pointer is returned to safe code, which does not see how it was computed.

use std::hint::black_box;

fn main() {
    let mut record = black_box(Box::new((victim::on_heap(), [victim::PATTERN; 64])));
    buggy::put(&mut record.1, black_box(0), victim::PATTERN);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), record.1.as_ptr());
    black_box(buggy::window(&mut buffer, offset, 8))[0] = 0x11; //~ ERROR: arena
    victim::check(&record.1)
}
