//! With `panic = "abort"`, a panic is not mistaken for a violation.
//@compile-flags: -Cpanic=abort

fn main() {
    let mut bytes = [0u8; 16];
    buggy::put(&mut bytes, std::hint::black_box(3), 7);
    assert!(bytes[3] == 0, "the byte was written");
}
