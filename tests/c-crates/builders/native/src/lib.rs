//! Bindings. Each `put_` function writes 0x11 at an offset that it does not check.

unsafe extern "C" {
    pub fn put_plain(buffer: *mut u8, offset: isize);
    pub fn put_with_libc(buffer: *mut u8, offset: isize);
    pub fn put_with_kernel(buffer: *mut u8, offset: isize);
    pub fn put_unoptimised(buffer: *mut u8, offset: isize);
    pub fn put_despite_warning(buffer: *mut u8, offset: isize);
    pub fn put_in_handler(buffer: *mut u8, offset: isize);
    pub fn put_with_cmake(buffer: *mut u8, offset: isize);
    pub fn smash_stack(length: usize) -> i32;
    pub safe fn from_gcc() -> i32;
}
