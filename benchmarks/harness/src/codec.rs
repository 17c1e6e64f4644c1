//! The workloads, named like `source uncompress 4 KiB`, for a library that compresses.

use std::ffi::{c_char, c_uint};
use std::slice;

use crate::{Bench, checksum, mix, text};

/// Small blocks are cut from this much text, or the CPU would learn one block's branches by heart.
const CORPUS: usize = 1 << 20;

/// Each function has the contract of its namesake in `snappy-c.h`.
pub trait Codec {
    /// # Safety
    /// `input` must hold `length` bytes, and `output` have room for `*room`.
    unsafe fn compress(
        input: *const c_char,
        length: usize,
        output: *mut c_char,
        room: *mut usize,
    ) -> c_uint;
    /// # Safety
    /// As for `compress`.
    unsafe fn uncompress(
        input: *const c_char,
        length: usize,
        output: *mut c_char,
        room: *mut usize,
    ) -> c_uint;
}

/// Defines `main` for one library's two functions. It names them in the program's own crate, so that
/// each call is a direct one, as a user's would be.
#[macro_export]
macro_rules! codec_main {
    ($($method:ident = $function:path),+) => {
        struct Chosen;

        impl $crate::codec::Codec for Chosen {
            $(unsafe fn $method(
                input: *const std::ffi::c_char,
                length: usize,
                output: *mut std::ffi::c_char,
                room: *mut usize,
            ) -> std::ffi::c_uint {
                // SAFETY: the contract is the same.
                unsafe { $function(input, length, output, room) }
            })+
        }

        fn main() {
            $crate::codec::run::<Chosen>();
        }
    };
}

/// What Snappy demands for the output, with some to spare. zlib needs less.
fn compression_room(length: usize) -> usize {
    64 + length + length / 5
}

fn compress<'a, C: Codec>(input: &[u8], output: &'a mut [u8]) -> &'a [u8] {
    let mut length = output.len();
    // SAFETY: each pointer comes with the length of its slice.
    let status = unsafe {
        C::compress(
            input.as_ptr().cast(),
            input.len(),
            output.as_mut_ptr().cast(),
            &mut length,
        )
    };
    assert_eq!(status, 0);
    &output[..length]
}

fn uncompress<'a, C: Codec>(input: &[u8], output: &'a mut [u8]) -> &'a [u8] {
    let mut length = output.len();
    // SAFETY: each pointer comes with the length of its slice.
    let status = unsafe {
        C::uncompress(
            input.as_ptr().cast(),
            input.len(),
            output.as_mut_ptr().cast(),
            &mut length,
        )
    };
    assert_eq!(status, 0);
    &output[..length]
}

/// Has the library itself make the stray write.
fn uncompress_to<C: Codec>(target: *mut u8) {
    let mut output = vec![0; compression_room(4)];
    let packed = compress::<C>(&[1, 2, 3, 4], &mut output);
    // SAFETY: None; this is the bug.
    uncompress::<C>(packed, unsafe { slice::from_raw_parts_mut(target, 4) });
}

fn parse(name: &str) -> Option<(&str, usize)> {
    let [_, direction, count, unit] = name.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let power = ["B", "KiB", "MiB"]
        .iter()
        .position(|&known| known == unit)?;
    Some((direction, count.parse::<usize>().ok()? << (10 * power)))
}

pub fn run<C: Codec>() {
    let bench = Bench::with_stray_write(uncompress_to::<C>);
    let (direction, size) = parse(bench.name()).unwrap_or_else(|| bench.unknown());
    // Neither library looks back more than 64 KiB, so they gain nothing from the repetition.
    let data = text(CORPUS).repeat(size.div_ceil(CORPUS));
    let mut output = vec![0; compression_room(size)];
    match direction {
        "compress" => bench.time(|| {
            let sums = data
                .chunks(size)
                .map(|block| checksum(compress::<C>(block, &mut output)));
            sums.fold(0, mix)
        }),
        "uncompress" => {
            let pack = |block| compress::<C>(block, &mut output).to_vec();
            let blocks: Vec<Vec<u8>> = data.chunks(size).map(pack).collect();
            bench.time(|| {
                let sums = blocks
                    .iter()
                    .map(|block| checksum(uncompress::<C>(block, &mut output)));
                sums.fold(0, mix)
            });
        }
        _ => bench.unknown(),
    }
}
