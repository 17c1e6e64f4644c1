//! `posix_memalign` and C write results to Rust's stack, and `malloc` memory changes owner in both
//! directions.
use std::ffi::{c_char, c_void, CStr};
use std::{mem::MaybeUninit, ptr, slice};

extern "C" {
    fn filled_page(out: *mut *mut c_void, length: *mut usize, byte: i32) -> i32;
    fn joined(left: *const c_char, right: *const c_char) -> *mut c_char;
    fn consume_string(text: *mut c_char) -> usize;
}

fn main() {
    // SAFETY: Each block is used within its size and freed once, by its owner.
    unsafe {
        let (mut page, mut length) = (ptr::null_mut(), MaybeUninit::uninit());
        assert_eq!(filled_page(&mut page, length.as_mut_ptr(), 3), 0);
        assert_eq!(page.addr() % 4096, 0);
        let bytes = slice::from_raw_parts_mut(page.cast::<u8>(), length.assume_init());
        bytes[..96].fill(4);
        assert_eq!(
            bytes.iter().map(|&byte| byte as u32).sum::<u32>(),
            96 * 4 + 4000 * 3
        );
        libc::free(page);

        let text = joined(c"left ".as_ptr(), c"right".as_ptr());
        *text = b'L' as c_char;
        assert_eq!(CStr::from_ptr(text), c"Left right");
        libc::free(text.cast());

        let mut block = ptr::null_mut();
        assert_eq!(libc::posix_memalign(&mut block, 256, 16), 0);
        block.cast::<[u8; 6]>().write(*b"owned\0");
        assert_eq!(consume_string(block.cast()), 5);
    }
    println!("ok");
}
