/// Unsound: nothing keeps `at` inside `pixels`.
pub fn draw(pixels: &mut [u8], at: usize, colour: u8) {
    // SAFETY: none; this is the bug that isolation is for.
    unsafe { *pixels.get_unchecked_mut(at) = colour }; // canvas writes
}
