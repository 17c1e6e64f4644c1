use std::hint::black_box;

use stockade::Protected;

fn main() {
    let mut keys = Vec::<Protected<u64>>::with_capacity(black_box(1)); // allocated
    // SAFETY: the vector has room for one element, which is written before it is counted.
    unsafe {
        keys.as_mut_ptr().write(Protected::new(7));
        keys.set_len(1);
    }
    println!("{}", *black_box(&keys)[0]); // protected
}
