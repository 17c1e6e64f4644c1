//! Structs by value in registers and in memory, nine integer arguments, and variadic calls whose
//! doubles spill to the stack or are passed on as a `va_list`.
use std::ffi::{c_char, CStr};

#[repr(C)]
#[derive(Debug, PartialEq)]
struct Pair(i64, f64);

#[repr(C)]
struct Block([i64; 5]);

extern "C" {
    fn add_sample(pair: Pair, sample: f64) -> Pair;
    fn reversed(block: Block) -> Block;
    fn digits(a: i64, b: i64, c: i64, d: i64, e: i64, f: i64, g: i64, h: i64, i: i64) -> i64;
    fn weighted_sum(count: i32, ...) -> f64;
    fn format_into(out: *mut u8, size: usize, format: *const c_char, ...) -> i32;
}

fn main() {
    let mut text = [0xff; 64];
    let (format, word) = (c"%d %.2f %d %d %s %.1f %ld".as_ptr(), c"five".to_owned());
    // SAFETY: The declarations match ordinary.c, and the arguments match the format.
    unsafe {
        assert_eq!(add_sample(Pair(3, 2.0), 4.0), Pair(4, 2.5));
        assert_eq!(reversed(Block([1, 2, 3, 4, 5])).0, [5, 4, 3, 2, 1]);
        assert_eq!(digits(1, 2, 3, 4, 5, 6, 7, 8, 9), 123_456_789);
        assert_eq!(
            weighted_sum(10, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.5),
            390.0
        );
        let out = text.as_mut_ptr();
        assert_eq!(
            format_into(out, 64, format, 1, 2.25, 3, 4, word.as_ptr(), 6.5, -7i64),
            22
        );
    }
    assert_eq!(
        CStr::from_bytes_until_nul(&text).unwrap(),
        c"1 2.25 3 4 five 6.5 -7"
    );
    println!("ok");
}
