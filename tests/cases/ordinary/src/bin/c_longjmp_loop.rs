//! C reports errors with `setjmp` and `longjmp`, in a Rust loop and in its own. No jump crosses a
//! Rust frame.
use std::ffi::{c_char, CString};

extern "C" {
    fn parse_number(text: *const c_char, out: *mut i64) -> i32;
    fn count_failures(text: *const c_char, attempts: i64) -> i64;
}

fn main() {
    for i in 0..20_000 {
        let (suffix, expected) = if i % 2 == 0 {
            ("", (0, i))
        } else {
            ("x1", (b'x'.into(), -1))
        };
        let text = CString::new(format!("{i}{suffix}")).unwrap();
        let mut value = -1;
        // SAFETY: The text ends in NUL, `value` is live, and no jump leaves C.
        let status = unsafe { parse_number(text.as_ptr(), &mut value) };
        assert_eq!((status, value), expected);
    }
    assert_eq!(
        // SAFETY: The literal ends in NUL.
        unsafe { count_failures(c"123?".as_ptr(), 100_000) },
        100_000
    );
    // SAFETY: The literal ends in NUL.
    assert_eq!(unsafe { count_failures(c"123".as_ptr(), 10) }, 0);
    println!("ok");
}
