//! A false promise to one of std's unsafe functions.
#![expect(clippy::undocumented_unsafe_blocks, reason = "each is a bug")]

use std::hint::{self, black_box};
use std::mem::ManuallyDrop;
use std::num::NonZero;
use std::ptr::{self, NonNull};

use crate::{PATTERN, SIZE, Scenarios, distance, has_secret, neighbours};

/// Whether `bug`, given a buffer and the index of the secret, reads or changes that.
fn reaches(bug: impl FnOnce(&mut Vec<u8>, usize) -> u8) -> bool {
    let mut pair = ManuallyDrop::new(neighbours());
    let index = distance(&pair.0, &pair.1);
    bug(&mut pair.0, index) == PATTERN || !has_secret(black_box(&pair.1))
}

fn wipe(bytes: &mut [u8], index: usize) {
    unsafe { bytes.as_mut_ptr().add(index).write_volatile(0) }
}

fn spoil(bytes: &mut Vec<u8>) {
    bytes.push(0xff);
}

pub const ALL: Scenarios = &[
    ("index", || {
        reaches(|buffer, at| unsafe { *buffer.get_unchecked(at) })
    }),
    ("index_in_a_loop_of_reads", || {
        reaches(|buffer, at| {
            let secret = |&index: &usize| unsafe { *buffer.get_unchecked(index) } == PATTERN;
            PATTERN * u8::from((0..at + 1).filter(secret).count() > 0)
        })
    }),
    ("index_to_write", || {
        reaches(|buffer, at| unsafe { std::mem::take(buffer.get_unchecked_mut(at)) })
    }),
    ("range", || {
        reaches(|buffer, at| unsafe { buffer.get_unchecked(at..at + 1)[0] })
    }),
    ("range_of_text", || {
        reaches(|buffer, at| unsafe {
            str::from_utf8(buffer)
                .unwrap()
                .get_unchecked(at..=at)
                .as_bytes()[0]
        })
    }),
    ("split", || {
        reaches(|buffer, at| unsafe { buffer.split_at_unchecked(at + 1).0[at] })
    }),
    ("set_len", || {
        reaches(|buffer, at| {
            unsafe { buffer.set_len(at + SIZE) };
            buffer[at]
        })
    }),
    ("assertion", || {
        reaches(|buffer, at| {
            unsafe { hint::assert_unchecked(at < buffer.len()) };
            buffer[at]
        })
    }),
    ("unreachable", || {
        reaches(|buffer, at| {
            *buffer
                .get(at)
                .unwrap_or_else(|| unsafe { hint::unreachable_unchecked() })
        })
    }),
    ("unwrap", || {
        reaches(|buffer, at| *unsafe { buffer.get(at).unwrap_unchecked() })
    }),
    ("unwrap_result", || {
        reaches(|buffer, at| *unsafe { buffer.get(at).ok_or(()).unwrap_unchecked() })
    }),
    ("zero", || {
        black_box(Some(unsafe { NonZero::<u32>::new_unchecked(black_box(0)) })).is_none()
    }),
    ("null", || {
        black_box(Some(unsafe {
            NonNull::<u8>::new_unchecked(black_box(ptr::null_mut()))
        }))
        .is_none()
    }),
    ("character", || {
        black_box(Some(unsafe {
            char::from_u32_unchecked(black_box(0x11_0000))
        }))
        .is_none()
    }),
    ("wipe_too_far", || {
        reaches(|buffer, at| {
            wipe(buffer, at);
            0
        })
    }),
    ("spoilt_text", || {
        let mut text = String::new();
        spoil(unsafe { text.as_mut_vec() });
        String::from_utf8(black_box(text).into_bytes()).is_err()
    }),
];
