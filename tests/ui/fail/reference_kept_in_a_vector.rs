//! A forged reference stays untrusted when safe code stores it and loads it again.

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let kept = std::hint::black_box(vec![buggy::element(&mut buffer, offset)]);
    for element in kept {
        *element = 0x11; //~ ERROR: write
    }
    victim::check(&secret)
}
