//! An intrusive list finds a struct from the address of its link, and so reaches its other fields.

use std::hint::black_box;
use std::mem::offset_of;

struct Node {
    link: usize,
    name: Vec<u8>,
}

#[inline(never)]
fn link_of(node: &mut Node) -> usize {
    black_box(&raw mut node.link as usize)
}

fn main() {
    let name = black_box(vec![1, 2]);
    let mut node = black_box(Box::new(Node { link: 0, name }));
    let whole = (link_of(&mut node) - offset_of!(Node, link)) as *mut Node;
    // SAFETY: the address is that of the node, which nothing else is using.
    unsafe { (*whole).name.as_mut_ptr().write(7) };
    assert_eq!((node.link, &node.name[..]), (0, &[7, 2][..]));
}
