//! C reaches Rust's buffers through pointers inside a zlib-style stream and an `iovec` array, and
//! keeps pointers to Rust's stack between calls.
use std::{ffi::c_void, mem};

#[repr(C)]
struct Stream {
    input: *const u8,
    input_left: usize,
    output: *mut u8,
    output_left: usize,
    state: *mut c_void,
}

extern "C" {
    fn stream_open(stream: *mut Stream, total: *mut usize);
    fn stream_upcase(stream: *mut Stream);
    fn stream_close(stream: *mut Stream);
    fn scatter(from: *const u8, parts: *const libc::iovec, count: i32);
}

fn main() {
    let (text, mut result, mut total) = ("stream ".repeat(100), Vec::new(), 0);
    let mut stream = Stream {
        input: text.as_ptr(),
        input_left: 700,
        // SAFETY: Zero is valid for pointers and lengths.
        ..unsafe { mem::zeroed() }
    };
    // SAFETY: `stream` and `total` stay in place until the stream is closed.
    unsafe { stream_open(&raw mut stream, &raw mut total) };
    while stream.input_left > 0 {
        let mut chunk = [0; 48];
        (stream.output, stream.output_left) = (chunk.as_mut_ptr(), chunk.len());
        // SAFETY: The stream is open, and its buffers have the lengths that it records.
        unsafe { stream_upcase(&raw mut stream) };
        result.extend_from_slice(&chunk[..48 - stream.output_left]);
    }
    // SAFETY: The stream is open and is not used again.
    unsafe { stream_close(&raw mut stream) };
    assert_eq!(
        (result.as_slice(), total),
        (text.to_uppercase().as_bytes(), 700)
    );

    let (mut head, mut body) = ([0u8; 3], vec![0u8; 6]);
    let parts = [&mut head[..], &mut body[..]].map(|part| libc::iovec {
        iov_len: part.len(),
        iov_base: part.as_mut_ptr().cast(),
    });
    // SAFETY: Both parts are live, and `result` is longer than their sum.
    unsafe { scatter(result.as_ptr(), parts.as_ptr(), 2) };
    assert_eq!((&head, body.as_slice()), (b"STR", &b"EAM ST"[..]));
    println!("ok");
}
