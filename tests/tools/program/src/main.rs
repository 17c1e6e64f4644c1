//! One of everything that a report shows. The tests find lines by their comments.

use std::arch::asm;
use std::hint::black_box;

use stockade::Protected;

unsafe extern "C" {
    fn checked_fill(to: *mut u8);
    fn shared_fill(to: *mut u8);
    fn getentropy(to: *mut u8, length: usize) -> i32;
}

static PIN: Protected<[u8; 4]> = Protected::new(*b"1234");

#[inline(never)]
fn blank(length: usize) -> Vec<u8> {
    black_box(vec![0; length]) // shared constructor
}

fn main() {
    let mut key = Protected::new(blank(32)); // safe call
    key[0] = PIN[0];
    let mut pixels = blank(64); // unsafe call </td><script>alert("&amp;")</script>
    canvas::draw(&mut pixels, black_box(0), 1); // handed over

    let mut cells = [0_u8; 4]; // reached by C
    let (mut noise, mut spare) = ([0_u8; 8], 0_u8);
    // SAFETY: each pointer is to a live local of the size that is written.
    unsafe {
        checked_fill(cells.as_mut_ptr()); // first foreign call
        shared_fill(cells.as_mut_ptr().add(1));
        getentropy(noise.as_mut_ptr(), noise.len());
        asm!("mov byte ptr [{}], 4", in(reg) &raw mut spare); // assembly
    }
    println!("{} {} {cells:?} {spare}", key[0], pixels[0]);
}
