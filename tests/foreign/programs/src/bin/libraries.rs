//! Does real work with the system's libsnappy, libz and libpng, and prints a digest of each result.

use std::ffi::{c_char, c_int, c_ulong, c_void};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::slice;

type Transfer = unsafe extern "C" fn(png: *mut c_void, bytes: *mut u8, length: usize);

#[link(name = "snappy")]
unsafe extern "C" {
    safe fn snappy_max_compressed_length(length: usize) -> usize;
    fn snappy_compress(from: *const u8, length: usize, to: *mut u8, room: *mut usize) -> c_int;
    fn snappy_uncompress(from: *const u8, length: usize, to: *mut u8, room: *mut usize) -> c_int;
}

#[link(name = "z")]
unsafe extern "C" {
    safe fn compressBound(length: c_ulong) -> c_ulong;
    fn compress(to: *mut u8, room: *mut c_ulong, from: *const u8, length: c_ulong) -> c_int;
    fn uncompress(to: *mut u8, room: *mut c_ulong, from: *const u8, length: c_ulong) -> c_int;
}

#[link(name = "image")]
#[link(name = "png")]
unsafe extern "C" {
    fn encode(pixels: *const u8, side: c_int, write: Transfer, sink: *mut c_void) -> c_int;
    fn decode(pixels: *mut u8, side: c_int, read: Transfer, source: *mut c_void) -> c_int;
    fn png_get_io_ptr(png: *mut c_void) -> *mut c_void;
    fn png_error(png: *mut c_void, message: *const c_char) -> !;
}

const SIDE: usize = 512;

fn show(name: &str, bytes: &[u8]) {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    println!("{name}: {} bytes, {:016x}", bytes.len(), hasher.finish());
}

fn snappy(data: &[u8]) {
    let mut length = snappy_max_compressed_length(data.len());
    let (mut packed, mut unpacked, mut room) =
        (Vec::with_capacity(length), vec![0; data.len()], data.len());
    // SAFETY: each buffer has the length that is passed with it.
    unsafe {
        assert_eq!(
            snappy_compress(data.as_ptr(), data.len(), packed.as_mut_ptr(), &mut length),
            0
        );
        packed.set_len(length);
        assert_eq!(
            snappy_uncompress(packed.as_ptr(), length, unpacked.as_mut_ptr(), &mut room),
            0
        );
        assert_eq!(unpacked, data);
        assert_ne!(
            snappy_uncompress(
                packed.as_ptr(),
                length / 2,
                unpacked.as_mut_ptr(),
                &mut room
            ),
            0
        );
    }
    show("snappy", &packed);
}

fn zlib(data: &[u8]) {
    let mut room = data.len() as c_ulong;
    let mut length = compressBound(room);
    let (mut packed, mut unpacked) = (vec![0; length as usize], vec![0; data.len()]);
    // SAFETY: each buffer has the length that is passed with it.
    unsafe {
        assert_eq!(
            compress(packed.as_mut_ptr(), &mut length, data.as_ptr(), room),
            0
        );
        assert_eq!(
            uncompress(unpacked.as_mut_ptr(), &mut room, packed.as_ptr(), length),
            0
        );
    }
    assert_eq!(unpacked, data);
    show("zlib", &packed[..length as usize]);
}

unsafe extern "C" fn write(png: *mut c_void, bytes: *mut u8, length: usize) {
    // SAFETY: libpng passes its buffer, and the pointer that `encode` was given.
    unsafe {
        let sink = &mut *png_get_io_ptr(png).cast::<Vec<u8>>();
        sink.extend_from_slice(slice::from_raw_parts(bytes, length));
    }
}

unsafe extern "C" fn read(png: *mut c_void, bytes: *mut u8, length: usize) {
    // SAFETY: as for `write`. The error jumps over this frame, which owns nothing.
    unsafe {
        let source = &mut *png_get_io_ptr(png).cast::<&[u8]>();
        match source.split_off(..length) {
            Some(next) => slice::from_raw_parts_mut(bytes, length).copy_from_slice(next),
            None => png_error(png, c"the file ends early".as_ptr()),
        }
    }
}

fn decoded(mut file: &[u8]) -> Option<Vec<u8>> {
    let mut pixels = vec![0; SIDE * SIDE];
    // SAFETY: the buffer has the size that is passed.
    let failed = unsafe {
        decode(
            pixels.as_mut_ptr(),
            SIDE as c_int,
            read,
            (&raw mut file).cast(),
        )
    };
    (failed == 0).then_some(pixels)
}

fn png(pixels: &[u8]) {
    let mut file: Vec<u8> = Vec::new();
    let sink = (&raw mut file).cast();
    // SAFETY: the buffer has the size that is passed.
    let failed = unsafe { encode(pixels.as_ptr(), SIDE as c_int, write, sink) };
    assert_eq!(failed, 0);
    let mut damaged = file.clone();
    damaged[file.len() / 2] ^= 0xff;
    assert_eq!(decoded(&damaged), None);
    assert_eq!(decoded(&file[..file.len() / 2]), None);
    assert_eq!(decoded(&file).as_deref(), Some(pixels));
    show("png", &file);
}

fn main() {
    let shade = |index: usize| ((index % SIDE * (index / SIDE)) >> 7) as u8;
    let data: Vec<u8> = (0..SIDE * SIDE).map(shade).collect();
    snappy(&data);
    zlib(&data);
    png(&data);
}
