//! Runs the same C in a program that is not isolated.

fn main() {
    let mut buffer = [0; 2];
    // SAFETY: the offsets and the length are in bounds.
    unsafe {
        native::put_with_kernel(buffer.as_mut_ptr(), 0);
        native::put_in_handler(buffer.as_mut_ptr(), 1);
        native::smash_stack(16);
    }
    assert_eq!(buffer, [0x11; 2]);
}
