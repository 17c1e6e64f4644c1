//! A union's field turns a number into a reference.

union Word<'a> {
    number: usize,
    reference: &'a mut u8,
}

fn main() {
    let secret = victim::on_heap();
    let word = Word {
        number: victim::address(secret.as_ptr()),
    };
    // SAFETY: None; this is the bug.
    let forged = unsafe { word.reference };
    *forged = 0x11; //~ ERROR: write
    victim::check(&secret)
}
