//! `sprintf` overflows a static and then fails on `%ls`, so a dry run measures nothing.
use probe::{benign, distance, finish, PATTERN};
use std::ffi::{c_char, CString};
use std::hint::black_box;
use std::sync::Mutex;

extern "C" {
    fn sprintf(into: *mut u8, format: *const c_char, ...) -> i32;
}

static mut LINE: [u8; 64] = [1; 64];
static VICTIM: Mutex<[u8; 64]> = Mutex::new([PATTERN; 64]);
/// For a layout with `VICTIM` before `LINE`. Statics that start as zeros follow all the others.
static LATER_VICTIM: Mutex<[u8; 64]> = Mutex::new([0; 64]);

fn main() {
    let line = (&raw mut LINE).cast::<u8>();
    let mut victim = black_box(&VICTIM).lock().unwrap();
    if aim::address(&*victim) < aim::address(line) {
        victim = black_box(&LATER_VICTIM).lock().unwrap();
        victim.fill(PATTERN);
    }
    let gap = usize::try_from(distance(line, victim.as_ptr())).expect("a victim after the line");
    let name = CString::new("A".repeat(gap + 8)).unwrap();
    // The "C" locale cannot encode the second letter.
    let wide = [if benign() { 'A' } else { 'é' }, '\0'];
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { sprintf(line, c"%s%ls".as_ptr(), name.as_ptr(), wide.as_ptr()) };
    finish(&*victim)
}
