//! Values that own memory are taken apart into numbers, and put together again.

use std::hint::black_box;
use std::io::{Read, Write};
use std::mem::{self, ManuallyDrop, MaybeUninit};
use std::{ptr, slice};

const SIZE: usize = size_of::<String>();

/// Nothing that moves pointers would be mistaken for this.
#[inline(never)]
fn scramble(byte: u8) -> u8 {
    black_box(byte.wrapping_mul(255))
}

fn through_std_io(text: String) -> String {
    let (mut reader, mut writer) = std::io::pipe().unwrap();
    let (sent, mut received) = (ManuallyDrop::new(text), MaybeUninit::<String>::zeroed());
    // SAFETY: Both views cover one `String`, which ends up with one owner.
    unsafe {
        let bytes = slice::from_raw_parts(ptr::from_ref(&sent).cast(), SIZE);
        writer.write_all(bytes).unwrap();
        let room = slice::from_raw_parts_mut(received.as_mut_ptr().cast(), SIZE);
        reader.read_exact(room).unwrap();
        received.assume_init()
    }
}

fn through_transmute(text: String) -> String {
    // SAFETY: Scrambling twice gives the same bytes.
    unsafe {
        let bytes: [u8; SIZE] = mem::transmute(text);
        mem::transmute(bytes.map(scramble).map(scramble))
    }
}

fn through_a_union(text: String) -> String {
    union Either {
        text: ManuallyDrop<String>,
        bytes: [u8; SIZE],
    }
    let text = ManuallyDrop::new(text);
    // SAFETY: Scrambling twice gives the same bytes.
    unsafe {
        let bytes = Either { text }.bytes.map(scramble).map(scramble);
        ManuallyDrop::into_inner(Either { bytes }.text)
    }
}

fn through_a_buffer(text: String) -> String {
    let text = ManuallyDrop::new(text);
    let start = &text as *const ManuallyDrop<String> as *const u8;
    let mut buffer = vec![0];
    // SAFETY: The reads stay inside the `String` and its copy, and scrambling twice undoes itself.
    unsafe {
        for index in 0..SIZE {
            buffer.push(scramble(scramble(*start.add(index))));
        }
        buffer.as_ptr().add(1).cast::<String>().read_unaligned()
    }
}

/// A function is no memory that could be viewed as bytes.
fn function_as_data() -> *const u8 {
    // SAFETY: Both are addresses.
    unsafe { mem::transmute_copy(&(scramble as fn(u8) -> u8)) }
}

fn main() {
    assert!(!function_as_data().is_null());
    let arrived = [
        through_std_io("std".into()),
        through_transmute("transmute".into()),
        through_a_union("union".into()),
        through_a_buffer("buffer".into()),
    ];
    let longer = arrived.map(|text| text + " and a good deal more");
    assert_eq!(longer.concat().len(), 23 + 4 * 21);
}
