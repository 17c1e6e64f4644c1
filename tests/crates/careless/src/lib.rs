//! A dependency whose safe interface trusts the numbers that it is given.

#[inline(never)]
pub fn put(bytes: &mut [u8], index: usize) {
    // SAFETY: None; the index is not checked.
    unsafe { *bytes.as_mut_ptr().wrapping_add(index) = 0x11 }
}

/// Writes at a small constant distance, which a check may leave to the guard pages.
#[inline(never)]
pub fn put_in_next_page(bytes: &mut [u8], index: usize) {
    // SAFETY: None; the index is not checked.
    unsafe { *bytes.as_mut_ptr().wrapping_add(index).add(4096) = 0x11 }
}

#[inline(never)]
pub fn fill(bytes: &mut [u8], length: usize) {
    // SAFETY: None; the length is not checked.
    unsafe { bytes.as_mut_ptr().write_bytes(0x11, length) }
}
