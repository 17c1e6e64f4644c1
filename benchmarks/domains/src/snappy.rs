//! The system's snappy.

#[link(name = "snappy")]
unsafe extern "C" {
    safe fn snappy_max_compressed_length(length: usize) -> usize;
    fn snappy_compress(input: *const u8, length: usize, out: *mut u8, size: &mut usize) -> i32;
    fn snappy_uncompressed_length(input: *const u8, length: usize, size: &mut usize) -> i32;
    fn snappy_uncompress(input: *const u8, length: usize, out: *mut u8, size: &mut usize) -> i32;
}

type Coder = unsafe extern "C" fn(*const u8, usize, *mut u8, &mut usize) -> i32;

fn code(coder: Coder, input: &[u8], mut size: usize) -> Vec<u8> {
    let mut out = Vec::with_capacity(size);
    // SAFETY: snappy is told both sizes, and says how much it wrote.
    unsafe {
        assert_eq!(
            coder(input.as_ptr(), input.len(), out.as_mut_ptr(), &mut size),
            0
        );
        out.set_len(size);
    }
    out
}

pub fn compress(input: &[u8]) -> Vec<u8> {
    code(
        snappy_compress,
        input,
        snappy_max_compressed_length(input.len()),
    )
}

pub fn uncompress(input: &[u8]) -> Vec<u8> {
    let mut size = 0;
    // SAFETY: the length is the input's.
    let status = unsafe { snappy_uncompressed_length(input.as_ptr(), input.len(), &mut size) };
    assert_eq!(status, 0);
    code(snappy_uncompress, input, size)
}
