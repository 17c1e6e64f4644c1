//! `transmute` makes a reference from a number, with no raw pointer in sight.

#[expect(integer_to_ptr_transmutes, reason = "this is the bug")]
fn main() {
    let secret = victim::on_heap();
    let address = victim::address(secret.as_ptr());
    // SAFETY: None; this is the bug.
    let forged = unsafe { std::mem::transmute::<usize, &mut u8>(address) };
    *forged = 0x11; //~ ERROR: write
    victim::check(&secret)
}
