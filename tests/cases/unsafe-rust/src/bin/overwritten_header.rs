//! An overflow inside the unsafe region moves the pointer of a vector that unsafe code
//! legitimately resizes; safe code then writes through that vector.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

#[repr(C)]
struct Record {
    name: [usize; 2],
    body: Vec<u8>,
}

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut record = Box::new(Record {
        name: [0; 2],
        body: vec![0; 64],
    });
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { record.body.set_len(32) };
    let offset = distance(record.body.as_ptr(), victim.as_ptr());
    let words = (&raw mut *record).cast::<usize>();
    for i in 0..black_box(if probe::benign() { 2 } else { 5 }) {
        // Of the header's three words only the pointer is this large.
        // SAFETY: Only in a benign run. Otherwise this is the bug under test.
        let word = unsafe { &mut *words.add(i) };
        if *word > 4096 {
            *word = word.wrapping_add_signed(offset);
        }
    }
    black_box(&mut record).body[0] = 0x11;
    finish(&victim)
}
