use std::hint::black_box;

use stockade::Protected;

fn main() {
    let buffer = vec![0_u8; black_box(32)]; // allocated
    let mut key = Protected::new(buffer); // protected
    canvas::draw(&mut key, black_box(0), 1);
    println!("{}", key[0]);
}
