//! `ptr::read` takes a `Box` from memory that holds something else.

fn main() {
    let secret = victim::on_heap();
    let word = victim::address(secret.as_ptr());
    // SAFETY: None; this is the bug.
    let mut forged = unsafe { std::ptr::read((&raw const word).cast::<Box<u8>>()) };
    *forged = 0x11; //~ ERROR: write
    victim::check(&secret)
}
