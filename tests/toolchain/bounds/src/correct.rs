//! Correct code at the edges of what is tested. A wrong result counts as harm.

use std::alloc::{self, Layout};
use std::arch::x86_64::{_mm_cvtsi128_si32, _mm_loadu_si128};
use std::hint::black_box;
use std::ptr::{self, NonNull};
use std::{slice, thread};

use crate::{SIZE, Scenarios, crowd_the_table};

/// Makes slices of all of `bytes`, of its last byte, and of nothing at its end.
fn loses_edges(bytes: &[u8]) -> bool {
    let (start, length) = black_box((bytes.as_ptr(), bytes.len()));
    [0, length / 2, length - 1, length]
        .into_iter()
        .any(|skipped| {
            // SAFETY: it is a part of `bytes`.
            let rest = unsafe { slice::from_raw_parts(start.add(skipped), length - skipped) };
            black_box(rest).len() + skipped != length
        })
}

/// The tests must leave a function fit for constant evaluation.
const fn last_of(bytes: &[u8]) -> u8 {
    // SAFETY: it is called with bytes.
    unsafe {
        let start = NonNull::new_unchecked(bytes.as_ptr().cast_mut());
        let whole = slice::from_raw_parts(start.as_ptr(), bytes.len());
        let last = whole.split_at_unchecked(bytes.len() - 1).1;
        *last.first().unwrap_unchecked()
    }
}

const _: () = assert!(last_of(b"ab") == b'b');

pub const ALL: Scenarios = &[
    ("every_size", || {
        let sizes = (1..2000)
            .chain((11..28).flat_map(|bits| [(1 << bits) - 1, 1 << bits, 5 << (bits - 2)]));
        sizes.into_iter().any(|size| {
            [vec![0; size], vec![0; size], vec![0; size]]
                .iter()
                .any(|it| loses_edges(it))
        })
    }),
    ("appending_across_growth", || {
        let (mut bytes, text) = (Vec::<u8>::new(), black_box("0123456789"));
        for length in (0..=text.len()).cycle().take(10_000) {
            let used = bytes.len();
            bytes.reserve(length);
            // SAFETY: there is room for that many bytes, which the copy writes.
            unsafe {
                ptr::copy_nonoverlapping(text.as_ptr(), bytes.as_mut_ptr().add(used), length);
                bytes.set_len(used + length);
            }
        }
        let parts = (0..=text.len()).cycle().take(10_000);
        bytes != parts.map(|it| &text[..it]).collect::<String>().as_bytes()
    }),
    ("beside_a_huge_heap", || {
        crowd_the_table();
        (1..20_000).any(|size| loses_edges(&vec![0; size]))
    }),
    ("growing_and_shrinking", || {
        let mut bytes = Vec::new();
        let sizes = (1..60)
            .chain((1..60).rev())
            .map(|step| step * step * 10_000);
        sizes.into_iter().any(|size| {
            bytes.resize(size, 0);
            bytes.shrink_to_fit();
            loses_edges(&bytes)
        })
    }),
    ("aligned", || {
        (4..27).any(|bits| {
            let layout = Layout::from_size_align(1000, 1 << bits).unwrap();
            // SAFETY: the block has that layout, and is zeroed.
            unsafe {
                let block = alloc::alloc_zeroed(layout);
                let is_lost = loses_edges(slice::from_raw_parts(block, layout.size()));
                alloc::dealloc(block, layout);
                is_lost
            }
        })
    }),
    ("stacks_after_large_blocks", || {
        (0..20).any(|_| {
            drop(black_box(vec![0_u8; 3 << 30]));
            thread::spawn(|| loses_edges(&black_box([0; 300_000])))
                .join()
                .unwrap()
        })
    }),
    ("nothing_from_nowhere", || {
        [1, 4096, usize::MAX, 1 << 63].into_iter().any(|address| {
            let nowhere = black_box(ptr::without_provenance_mut::<u8>(address));
            // SAFETY: any aligned pointer will do for no bytes.
            unsafe {
                nowhere.copy_from(nowhere, black_box(0));
                !black_box(slice::from_raw_parts(nowhere, black_box(0))).is_empty()
            }
        })
    }),
    ("vector_past_the_end", || {
        let blocks: Vec<_> = (0..8).map(|_| black_box(vec![7_u8; SIZE])).collect();
        let last = blocks[3].as_ptr().wrapping_add(black_box(SIZE - 1));
        // SAFETY: None by the language's rules, but the next block is mapped, and is ignored.
        let word = unsafe { _mm_cvtsi128_si32(_mm_loadu_si128(last.cast())) };
        word as u8 != 7
    }),
    ("kept_promises", || {
        let (bytes, end) = black_box(([1_u8, 2, 3], 3));
        // SAFETY: each promise just holds.
        unsafe {
            let characters =
                [0, 0xd7ff, 0xe000, 0x10_ffff].map(|it| char::from_u32_unchecked(black_box(it)));
            !bytes.get_unchecked(end..).is_empty()
                || !bytes.split_at_unchecked(end).1.is_empty()
                || "añb".get_unchecked(1..end) != "ñ"
                || black_box(Err::<u8, u8>(2)).unwrap_err_unchecked() != 2
                || characters[3] != char::MAX
        }
    }),
];
