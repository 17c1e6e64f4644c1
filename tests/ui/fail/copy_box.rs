//! `ptr::copy` replaces a good `Box` with something else.

fn main() {
    let secret = victim::on_heap();
    let word = victim::address(secret.as_ptr());
    let mut boxed = Box::new(0u8);
    // SAFETY: None; this is the bug.
    unsafe { std::ptr::copy((&raw const word).cast::<Box<u8>>(), &raw mut boxed, 1) };
    *boxed = 0x11; //~ ERROR: write
    victim::check(&secret)
}
