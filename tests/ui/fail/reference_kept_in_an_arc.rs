//! The pointer goes into an `Arc` through one handle, and is written through another.

use std::hint::black_box;
use std::sync::{Arc, Mutex};

fn main() {
    let secret = victim::on_heap();
    let mut buffer = black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let shared = Arc::new(Mutex::new(None));
    *black_box(Arc::clone(&shared)).lock().unwrap() = Some(buggy::element(&mut buffer, offset));
    let element = black_box(shared).lock().unwrap().take().unwrap();
    *element = 0x11; //~ ERROR: write
    victim::check(&secret)
}
