//! C uses `errno`, its own thread-local data, `getenv` and `localtime`, and reads Rust's string
//! literals and statics.
use std::{env, ffi::c_char, io, thread};

static PRIMES: [i32; 5] = [2, 3, 5, 7, 11];

extern "C" {
    fn add_to_thread_total(amount: i64) -> i64;
    fn swap_errno(value: i32) -> i32;
    fn variable_equals(name: *const c_char, expected: *const c_char) -> i32;
    fn local_hour(when: libc::time_t) -> i32;
    fn sum_table(table: *const i32, length: usize) -> i64;
}

fn use_thread_state(amount: i64, error: i32) {
    // SAFETY: errno and C's total belong to this thread.
    unsafe {
        assert_eq!(
            [add_to_thread_total(amount), add_to_thread_total(1)],
            [amount, amount + 1]
        );
        *libc::__errno_location() = libc::EINTR;
        assert_eq!(swap_errno(error), libc::EINTR);
    }
    assert_eq!(io::Error::last_os_error().raw_os_error(), Some(error));
}

fn main() {
    assert_eq!(
        // SAFETY: Both literals end in NUL.
        unsafe { variable_equals(c"NEVER_SET".as_ptr(), c"".as_ptr()) },
        0
    );
    env::set_var("TZ", "EAST-3");
    // SAFETY: The literals end in NUL, and the table's length is its own.
    unsafe {
        assert_eq!(variable_equals(c"TZ".as_ptr(), c"EAST-3".as_ptr()), 1);
        assert_eq!(local_hour(86_400 + 2 * 3600), 5);
        assert_eq!(sum_table(PRIMES.as_ptr(), PRIMES.len()), 28);
    }
    use_thread_state(10, libc::ERANGE);
    thread::spawn(|| use_thread_state(500, libc::EDOM))
        .join()
        .unwrap();
    // SAFETY: C's total belongs to this thread.
    assert_eq!(unsafe { add_to_thread_total(0) }, 11);
    println!("ok");
}
