//! The write is a `memset` whose length is not known when compiling.

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let target = buffer.as_mut_ptr().wrapping_add(offset);
    // SAFETY: None; this is the bug.
    unsafe { target.write_bytes(0x11, std::hint::black_box(24)) }; //~ ERROR: 24 bytes
    victim::check(&secret)
}
