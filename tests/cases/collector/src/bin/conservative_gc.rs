//! Boehm's collector finds its roots by scanning the stack, and misses locals that a tool has
//! moved elsewhere. Needs Debian's libgc1.
use std::hint::black_box;

#[link(name = "libgc.so.1", modifiers = "+verbatim")]
extern "C" {
    fn GC_init();
    fn GC_malloc(size: usize) -> *mut u64;
    fn GC_gcollect();
}

fn cell(value: u64) -> *mut u64 {
    // SAFETY: The collector is initialised, and the block has eight words.
    unsafe {
        let cell = GC_malloc(64);
        cell.add(1).write(value);
        cell
    }
}

fn main() {
    // SAFETY: This is the main thread, and the collector has not been used yet.
    unsafe { GC_init() };
    let mut roots = [std::ptr::null_mut(); 64];
    for (root, value) in black_box(&mut roots).iter_mut().zip(1..) {
        *root = cell(value);
    }
    // SAFETY: The collector is initialised.
    unsafe { GC_gcollect() };
    for _ in 0..10_000 {
        black_box(cell(0));
    }
    // SAFETY: Each cell is reachable from `roots`, and so still allocated.
    let lost = black_box(&roots)
        .iter()
        .zip(1..)
        .filter(|(root, value)| unsafe { root.add(1).read() != *value });
    match lost.count() {
        0 => println!("ok"),
        lost => println!("wrong: {lost} of 64 live objects were collected"),
    }
}
