//! Code that runs from a landing pad is checked too.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

struct Guard<'a>(&'a mut u8);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        *self.0 = 0x11; //~ ERROR: write
    }
}

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    _ = catch_unwind(AssertUnwindSafe(|| {
        let _guard = Guard(buggy::element(&mut buffer, offset));
        resume_unwind(Box::new(()))
    }));
    victim::check(&secret)
}
