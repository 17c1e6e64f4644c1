/// Unsound: nothing keeps `at` inside `pixels`.
pub fn draw(pixels: &mut [u8], at: usize, colour: u8) {
    // SAFETY: none; this is the bug that isolation is for.
    unsafe { *pixels.as_mut_ptr().add(at) = colour }; // canvas writes
}
