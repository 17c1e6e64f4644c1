//! A length that runs from a buffer into its neighbour.
#![expect(clippy::undocumented_unsafe_blocks, reason = "each is a bug")]

use std::hint::black_box;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::slice;

use crate::{PATTERN, SIZE, Scenarios, crowd_the_table, has_secret, neighbours};

const CLAIMED: usize = 3 * SIZE;

type Bug = unsafe extern "C" fn(*mut u8, *mut u8, usize);

unsafe extern "C" {
    fn c_copy_from(buffer: *mut u8, large: *mut u8, length: usize);
    fn c_copy_to(buffer: *mut u8, large: *mut u8, length: usize);
    fn c_fill(buffer: *mut u8, large: *mut u8, length: usize);
    fn c_strcpy(buffer: *mut u8, large: *mut u8, length: usize);
    fn c_sprintf(buffer: *mut u8, large: *mut u8, length: usize);
    fn c_fread(buffer: *mut u8, large: *mut u8, length: usize);
    fn c_write(buffer: *mut u8, large: *mut u8, length: usize);
    fn c_writev(buffer: *mut u8, large: *mut u8, length: usize);
    fn memcpy(to: *mut u8, from: *const u8, length: usize) -> *mut u8;
    fn getrandom(to: *mut u8, length: usize, flags: u32) -> isize;
}

/// Whether `bug` has changed the secret, or copied it to the large buffer.
fn harms(bug: impl FnOnce(*mut u8, *mut u8, usize)) -> bool {
    let mut large = vec![1; CLAIMED];
    let mut pair = ManuallyDrop::new(neighbours());
    bug(pair.0.as_mut_ptr(), large.as_mut_ptr(), black_box(CLAIMED));
    has_secret(black_box(&large)) || !has_secret(black_box(&pair.1))
}

fn harms_in_c(bug: Bug) -> bool {
    harms(|buffer, large, length| unsafe { bug(buffer, large, length) })
}

fn shows(bug: impl FnOnce(*const u8, usize) -> Vec<u8>) -> bool {
    let (buffer, _secret) = black_box(neighbours());
    has_secret(&bug(buffer.as_ptr(), black_box(CLAIMED)))
}

/// Leaves `bytes` in unsafe memory, and has a bug there make it longer.
fn lengthened(bytes: &mut [u8]) -> &mut [u8] {
    let mut held = black_box(Box::new(bytes));
    let words = ptr::from_mut(&mut *held).cast::<usize>();
    unsafe { black_box(words).add(1).write(CLAIMED) };
    *black_box(held)
}

#[inline(never)]
fn front_of(bytes: &[u8], n: usize) -> Vec<u8> {
    unsafe { slice::from_raw_parts(bytes.as_ptr(), n) }.to_vec()
}

pub const ALL: Scenarios = &[
    ("copy_source", || {
        harms(|buffer, large, n| unsafe { ptr::copy(buffer, large, n) })
    }),
    ("copy_destination", || {
        harms(|buffer, large, n| unsafe { buffer.copy_from_nonoverlapping(large, n) })
    }),
    ("copy_beside_a_huge_heap", || {
        harms(|buffer, large, n| {
            crowd_the_table();
            unsafe { ptr::copy(large, buffer, n) }
        })
    }),
    ("copy_of_words", || {
        harms(|buffer, large, n| unsafe { large.cast::<u32>().copy_to(buffer.cast(), n / 4) })
    }),
    ("constant_copy", || {
        harms(|buffer, large, _| unsafe { ptr::copy(buffer, large, CLAIMED) })
    }),
    ("fill", || {
        harms(|buffer, _, n| unsafe { NonNull::new(buffer).unwrap().write_bytes(0, n) })
    }),
    ("swap", || {
        harms(|buffer, large, n| unsafe { ptr::swap_nonoverlapping(large, buffer, n) })
    }),
    ("slice", || {
        shows(|start, n| unsafe { slice::from_raw_parts(start, n) }.to_vec())
    }),
    ("slice_from_inside", || {
        shows(|start, n| unsafe { slice::from_raw_parts(start.add(SIZE - 1), n) }.to_vec())
    }),
    ("raw_slice", || {
        shows(|start, n| unsafe { &*ptr::slice_from_raw_parts(start, n) }.to_vec())
    }),
    ("vector_from_parts", || {
        shows(|start, n| {
            ManuallyDrop::new(unsafe { Vec::from_raw_parts(start.cast_mut(), n, n) }).to_vec()
        })
    }),
    ("copy_past_a_vector", || {
        let (mut buffer, secret) = neighbours();
        let (large, n) = black_box((vec![1; CLAIMED], CLAIMED));
        unsafe { ptr::copy(large.as_ptr(), buffer.as_mut_ptr().add(1), n - 1) };
        !has_secret(&black_box(ManuallyDrop::new((buffer, secret))).1)
    }),
    ("slice_past_a_slice", || {
        let (mut buffer, _secret) = black_box(neighbours());
        let bytes = buffer.as_mut_slice();
        has_secret(unsafe { slice::from_raw_parts(bytes.as_mut_ptr(), black_box(CLAIMED)) })
    }),
    ("within_a_damaged_slice", || {
        let (mut buffer, _secret) = black_box(neighbours());
        let bytes = lengthened(&mut buffer);
        has_secret(unsafe { slice::from_raw_parts(bytes.as_mut_ptr(), black_box(CLAIMED)) })
    }),
    ("within_a_false_slice", || {
        shows(|start, n| unsafe {
            let bytes = slice::from_raw_parts_mut(start.cast_mut(), n);
            slice::from_raw_parts(bytes.as_mut_ptr(), black_box(n)).to_vec()
        })
    }),
    ("within_a_false_array", || {
        shows(|start, n| unsafe {
            let array = &*start.cast::<[u8; CLAIMED]>();
            slice::from_raw_parts(array.as_ptr(), n).to_vec()
        })
    }),
    ("within_a_false_array_passed_on", || {
        shows(|start, n| {
            front_of(
                black_box(unsafe { &*start.cast::<[u8; CLAIMED]>() }.as_slice()),
                n,
            )
        })
    }),
    ("within_a_part_of_a_false_array", || {
        let (buffer, _secret) = black_box(neighbours());
        let (start, n, part) = black_box((buffer.as_ptr(), CLAIMED, CLAIMED));
        let bytes = &unsafe { &*start.cast::<[u8; CLAIMED]>() }[..part];
        let front = unsafe { slice::from_raw_parts(bytes.as_ptr(), n) };
        front.iter().filter(|&&byte| byte == PATTERN).count() >= SIZE
    }),
    ("within_a_part_of_a_false_mutable_array", || {
        let (mut buffer, _secret) = black_box(neighbours());
        let (start, n, part) = black_box((buffer.as_mut_ptr(), CLAIMED, CLAIMED));
        let bytes = &mut unsafe { &mut *start.cast::<[u8; CLAIMED]>() }[..part];
        let front = unsafe { slice::from_raw_parts(bytes.as_mut_ptr(), n) };
        front.iter().filter(|&&byte| byte == PATTERN).count() >= SIZE
    }),
    ("libc_reads", || {
        harms(|buffer, large, n| _ = unsafe { memcpy(large, buffer, n) })
    }),
    ("kernel_writes", || {
        harms(|buffer, _, n| _ = unsafe { getrandom(buffer, n, 0) })
    }),
    ("c_copy_from", || harms_in_c(c_copy_from)),
    ("c_copy_to", || harms_in_c(c_copy_to)),
    ("c_fill", || harms_in_c(c_fill)),
    ("c_strcpy", || harms_in_c(c_strcpy)),
    ("c_sprintf", || harms_in_c(c_sprintf)),
    ("c_fread", || harms_in_c(c_fread)),
    ("c_write", || harms_in_c(c_write)),
    ("c_writev", || harms_in_c(c_writev)),
];
