//! A dependency with a safe interface and a memory bug behind it.

/// Copies `row` into `pixels`, starting at `position`.
pub fn draw(pixels: &mut [u8], position: usize, row: &[u8]) {
    let start = pixels.as_mut_ptr().wrapping_add(position);
    for (column, &pixel) in row.iter().enumerate() {
        // SAFETY: None. This is the bug: nothing compares `position` with the length.
        unsafe { *start.wrapping_add(column) = pixel };
    }
}
