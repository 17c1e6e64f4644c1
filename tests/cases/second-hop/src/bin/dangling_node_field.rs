//! The classic use after free: unsafe code follows a freed node and appends to its `Vec`.
use std::hint::black_box;

#[repr(C)]
struct Node {
    links: [usize; 2],
    bytes: Vec<u8>,
}

fn main() {
    let mut node = black_box(Box::new(Node {
        links: [0; 2],
        bytes: Vec::with_capacity(64),
    }));
    let cached: *mut Node = &mut *node;
    let kept = probe::benign().then_some(node);
    let crowd = second_hop::Crowd::gather();
    // SAFETY: None; this is the bug.
    unsafe { (*black_box(cached)).bytes.push(0x11) };
    black_box(&kept);
    crowd.finish()
}
