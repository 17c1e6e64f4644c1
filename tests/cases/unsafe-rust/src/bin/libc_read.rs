//! The kernel does the write, asked through libc by unsafe code.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

extern "C" {
    fn read(fd: i32, buffer: *mut u8, count: usize) -> isize;
}

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = distance(buffer.as_ptr(), victim.as_ptr());
    let zeros = std::fs::File::open("/dev/zero").unwrap();
    let fd = std::os::fd::AsRawFd::as_raw_fd(&zeros);
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { read(fd, buffer.as_mut_ptr().wrapping_offset(offset), 8) };
    finish(&victim)
}
