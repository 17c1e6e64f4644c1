//! The same between two locals of one function.
//@error-in-other-file: (arena locals) through a pointer into arena locals-data

use std::hint::black_box;

fn main() {
    let mut record = black_box((&0, [victim::PATTERN; 64]));
    buggy::put(&mut record.1, black_box(0), victim::PATTERN);
    let mut buffer = black_box([0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), record.1.as_ptr());
    buggy::put(&mut buffer, offset, 0x11);
    victim::check(&record.1)
}
