//! The simplified interface of libpng, for pictures with four bytes to a pixel.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

const VERSION: u32 = 1;
const FORMAT_RGBA: u32 = 3;
const MOST_PIXELS: usize = 1 << 24;

#[repr(C)]
struct Image {
    opaque: *mut c_void,
    version: u32,
    width: u32,
    height: u32,
    format: u32,
    flags: u32,
    colormap_entries: u32,
    warning_or_error: u32,
    message: [u8; 64],
}

#[link(name = "png")]
unsafe extern "C" {
    fn png_image_begin_read_from_memory(image: &mut Image, file: *const u8, size: usize) -> c_int;
    fn png_image_finish_read(
        image: &mut Image,
        background: *const c_void,
        pixels: *mut u8,
        row_stride: i32,
        colormap: *mut c_void,
    ) -> c_int;
    fn png_image_write_to_memory(
        image: &mut Image,
        file: *mut c_char,
        size: &mut usize,
        convert_to_8_bit: c_int,
        pixels: *const u8,
        row_stride: i32,
        colormap: *const c_void,
    ) -> c_int;
    fn png_image_free(image: &mut Image);
}

impl Image {
    fn new(width: u32, height: u32) -> Self {
        Self {
            opaque: null_mut(),
            version: VERSION,
            width,
            height,
            format: FORMAT_RGBA,
            flags: 0,
            colormap_entries: 0,
            warning_or_error: 0,
            message: [0; 64],
        }
    }

    fn check(&self, succeeded: c_int) -> Result<(), String> {
        let message = || CStr::from_bytes_until_nul(&self.message).unwrap_or_default();
        match succeeded {
            0 => Err(message().to_string_lossy().into_owned()),
            _ => Ok(()),
        }
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: libpng allows this on any initialised image.
        unsafe { png_image_free(self) };
    }
}

pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<u8>,
}

/// `allocate` is told how many bytes the pixels need.
///
/// # Safety
/// It must return that many.
pub unsafe fn decode_into(file: &[u8], allocate: fn(usize) -> Vec<u8>) -> Result<Picture, String> {
    let mut image = Image::new(0, 0);
    // SAFETY: the size is the file's.
    let begun = unsafe { png_image_begin_read_from_memory(&mut image, file.as_ptr(), file.len()) };
    image.check(begun)?;
    let (width, height) = (image.width as usize, image.height as usize);
    if width * height > MOST_PIXELS {
        return Err("too many pixels".into());
    }
    image.format = FORMAT_RGBA;
    let mut pixels = allocate(4 * width * height);
    // SAFETY: the caller's promise.
    let read =
        unsafe { png_image_finish_read(&mut image, null(), pixels.as_mut_ptr(), 0, null_mut()) };
    image.check(read)?;
    Ok(Picture {
        width,
        height,
        pixels,
    })
}

pub fn decode(file: &[u8]) -> Result<Picture, String> {
    // SAFETY: the vector has the size that is asked for.
    unsafe { decode_into(file, |size| vec![0; size]) }
}

pub fn encode(picture: &Picture) -> Result<Vec<u8>, String> {
    assert_eq!(picture.pixels.len(), 4 * picture.width * picture.height);
    let mut image = Image::new(picture.width as u32, picture.height as u32);
    let mut file = vec![0_u8; 2 * picture.pixels.len() + 1024];
    let (mut size, pixels) = (file.len(), picture.pixels.as_ptr());
    // SAFETY: libpng is told the file's size, and the pixels match the image's dimensions.
    let written = unsafe {
        png_image_write_to_memory(
            &mut image,
            file.as_mut_ptr().cast(),
            &mut size,
            0,
            pixels,
            0,
            null(),
        )
    };
    image.check(written)?;
    file.truncate(size);
    Ok(file)
}
