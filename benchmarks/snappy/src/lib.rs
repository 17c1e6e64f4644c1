//! The workloads, named like `source uncompress 4 KiB`, for either build of Snappy.

use std::ffi::{c_char, c_uint};
use std::slice;

use harness::{Bench, checksum, mix, text};

/// Small blocks are cut from this much text, or the CPU would learn one block's branches by heart.
const CORPUS: usize = 1 << 20;

/// Each function has the contract of its namesake in `snappy-c.h`.
pub trait Snappy {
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

/// Defines `main` for one build's two functions. It names them in the program's own crate, so that
/// each call is a direct one, as a user's would be.
#[macro_export]
macro_rules! main {
    ($($method:ident = $function:path),+) => {
        struct Chosen;

        impl $crate::Snappy for Chosen {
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
            $crate::run::<Chosen>();
        }
    };
}

/// What Snappy demands for the output, with some to spare.
fn compression_room(length: usize) -> usize {
    64 + length + length / 5
}

fn compress<'a, S: Snappy>(input: &[u8], output: &'a mut [u8]) -> &'a [u8] {
    let mut length = output.len();
    // SAFETY: each pointer comes with the length of its slice.
    let status = unsafe {
        S::compress(
            input.as_ptr().cast(),
            input.len(),
            output.as_mut_ptr().cast(),
            &mut length,
        )
    };
    assert_eq!(status, 0);
    &output[..length]
}

fn uncompress<'a, S: Snappy>(input: &[u8], output: &'a mut [u8]) -> &'a [u8] {
    let mut length = output.len();
    // SAFETY: each pointer comes with the length of its slice.
    let status = unsafe {
        S::uncompress(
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
fn uncompress_to<S: Snappy>(target: *mut u8) {
    // The length of the whole, then one literal of that length.
    let packed = vec![4, 3 << 2, 1, 2, 3, 4];
    // SAFETY: None; this is the bug.
    uncompress::<S>(&packed, unsafe { slice::from_raw_parts_mut(target, 4) });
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

pub fn run<S: Snappy>() {
    let bench = Bench::with_stray_write(uncompress_to::<S>);
    let (direction, size) = parse(bench.name()).unwrap_or_else(|| bench.unknown());
    // Snappy looks back 64 KiB at most, so it gains nothing from the repetition.
    let data = text(CORPUS).repeat(size.div_ceil(CORPUS));
    let mut output = vec![0; compression_room(size)];
    match direction {
        "compress" => bench.time(|| {
            let sums = data
                .chunks(size)
                .map(|block| checksum(compress::<S>(block, &mut output)));
            sums.fold(0, mix)
        }),
        "uncompress" => {
            let pack = |block| compress::<S>(block, &mut output).to_vec();
            let blocks: Vec<Vec<u8>> = data.chunks(size).map(pack).collect();
            bench.time(|| {
                let sums = blocks
                    .iter()
                    .map(|block| checksum(uncompress::<S>(block, &mut output)));
                sums.fold(0, mix)
            });
        }
        _ => bench.unknown(),
    }
}
