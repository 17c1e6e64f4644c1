//! The body of an `unsafe fn` is untrusted although it has no unsafe block.

#[expect(unsafe_op_in_unsafe_fn, reason = "the missing block is the point")]
unsafe fn put(target: *mut u8) {
    *target = 0x11; //~ ERROR: write
}

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    // SAFETY: None; this is the bug.
    unsafe { put(buggy::aim(&mut buffer, offset)) };
    victim::check(&secret)
}
