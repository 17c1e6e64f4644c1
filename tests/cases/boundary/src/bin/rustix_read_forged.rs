//! A slice at a wrong offset goes to rustix's safe `read`, whose system call is assembly.
use probe::{distance, finish, PATTERN};
use std::{fs::File, hint::black_box};

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    let part =
        unsafe { std::slice::from_raw_parts_mut(buffer.as_mut_ptr().wrapping_offset(offset), 8) };
    rustix::io::read(File::open("/dev/zero").unwrap(), part).unwrap();
    finish(&victim)
}
