//! The buffer is a `static mut` and the victim a static that only safe code changes.
use probe::{distance, finish, PATTERN};
use std::sync::Mutex;

static VICTIM: Mutex<[u8; 64]> = Mutex::new([PATTERN; 64]);
static mut BUFFER: [u8; 64] = [0; 64];

fn main() {
    let victim = VICTIM.lock().unwrap();
    let buffer = (&raw mut BUFFER).cast::<u8>();
    let offset = distance(buffer, victim.as_ptr());
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { buffer.wrapping_offset(offset).write_volatile(0x11) };
    finish(&*victim)
}
