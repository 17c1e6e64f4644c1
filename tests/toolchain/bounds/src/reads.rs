//! Reads that nothing bounds.
#![expect(clippy::undocumented_unsafe_blocks, reason = "each is a bug")]

use std::hint::black_box;

use sha2::{Digest, Sha256};
use stockade::Protected;

use crate::{PATTERN, SIZE, Scenarios, distance, has_secret};

unsafe extern "C" {
    fn c_look_up(table: *const u8, index: usize) -> u8;
}

static TABLE: [u8; SIZE] = [0; SIZE];

#[inline(never)]
fn look_up(table: &[u8], index: usize) -> u8 {
    unsafe { *table.as_ptr().wrapping_add(index) }
}

#[inline(never)]
fn read_on(request: &[u8], length: usize) -> Vec<u8> {
    let mut cursor = request.as_ptr();
    let next = |_| unsafe {
        cursor = cursor.add(1);
        *cursor
    };
    (0..length).map(next).collect()
}

#[inline(never)]
fn greatest(table: &[u8], start: usize) -> u8 {
    let indices = start..start.wrapping_add(black_box(SIZE / 2));
    indices.fold(0, |most, at| {
        most.max(unsafe { *table.as_ptr().wrapping_add(at) })
    })
}

fn finds(look_up: impl Fn(&[u8], usize) -> u8, table: &[u8]) -> bool {
    let secret = black_box(vec![PATTERN; SIZE]);
    look_up(table, distance(table, &secret)) == black_box(&secret)[0]
}

pub const ALL: Scenarios = &[
    ("index_of_buffer", || {
        finds(look_up, &black_box(vec![0; SIZE]))
    }),
    ("index_in_a_loop", || {
        finds(greatest, &black_box(vec![0; SIZE]))
    }),
    ("index_of_static", || finds(look_up, &TABLE)),
    ("index_in_c", || {
        finds(
            |table, at| unsafe { c_look_up(table.as_ptr(), at) },
            &black_box(vec![0; SIZE]),
        )
    }),
    ("unwritten_bytes", || {
        drop(black_box([(); 100].map(|()| vec![PATTERN; 4 * SIZE])));
        (0..1000).any(|_| {
            let mut reply = black_box(Vec::with_capacity(4 * SIZE));
            unsafe { reply.set_len(4 * SIZE) };
            has_secret(black_box(reply).leak())
        })
    }),
    ("key_lent_to_a_hash", || {
        let (mut requests, mut keys) = (Vec::new(), Vec::new());
        for _ in 0..100 {
            requests.push(black_box(vec![0_u8; SIZE]));
            keys.push(Protected::new(black_box(vec![PATTERN; SIZE])));
        }
        for key in &keys {
            black_box((Sha256::digest(&key[..]), look_up(key, 1)));
        }
        has_secret(&read_on(&requests[50], black_box(8 * SIZE)))
    }),
];
