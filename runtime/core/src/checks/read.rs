//! The stand-ins for the functions that fill a buffer from a stream. A buffer that overflows into
//! the stream's own record would redirect the rest of the same call.
//!
//! If the whole buffer may be written, libc fills it. Otherwise it is filled in checked parts, since
//! the input may well end in time.

use super::bounds::test_block;
use super::scratch::{SMALL, UNTOUCHED, touched};
use super::stream::{self, Records};
use super::{libio, take_site};
use crate::system::ranges::Span;
use crate::system::report::{Site, Violation};
use core::ffi::{c_char, c_int, c_void};
use libc::FILE;

type ReadItems = unsafe extern "C" fn(*mut c_void, usize, usize, *mut FILE) -> usize;
type ReadLine = unsafe extern "C" fn(*mut c_char, c_int, *mut FILE) -> *mut c_char;

mod glibc {
    use super::{FILE, c_char, c_int, c_void};

    unsafe extern "C" {
        pub fn fread_unlocked(
            buffer: *mut c_void,
            size: usize,
            count: usize,
            file: *mut FILE,
        ) -> usize;
        pub fn fgets_unlocked(buffer: *mut c_char, size: c_int, file: *mut FILE) -> *mut c_char;
        pub fn getdelim(
            line: *mut *mut c_char,
            room: *mut usize,
            end: c_int,
            file: *mut FILE,
        ) -> isize;
    }
}

/// The capacity of a buffer that the compiler knows nothing about.
const UNKNOWN: usize = usize::MAX;

macro_rules! stand_ins {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[unsafe(export_name = concat!(stockade_abi::symbol!(stand_in_prefix), stringify!($name)))]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            // SAFETY: the caller follows the contract of the libc function.
            unsafe { $body }
        }
    )*};
}

stand_ins! {
    fread(buffer: *mut u8, size: usize, count: usize, file: *mut FILE) -> usize =
        Call::new(buffer, UNKNOWN, file).items(size, count, libc::fread);
    fread_unlocked(buffer: *mut u8, size: usize, count: usize, file: *mut FILE) -> usize =
        Call::new(buffer, UNKNOWN, file).items(size, count, glibc::fread_unlocked);
    __fread_chk(buffer: *mut u8, capacity: usize, size: usize, count: usize, file: *mut FILE)
        -> usize = Call::new(buffer, capacity, file).items(size, count, libc::fread);
    __fread_unlocked_chk(
        buffer: *mut u8, capacity: usize, size: usize, count: usize, file: *mut FILE
    ) -> usize = Call::new(buffer, capacity, file).items(size, count, glibc::fread_unlocked);
    fgets(buffer: *mut u8, size: c_int, file: *mut FILE) -> *mut c_char =
        Call::new(buffer, UNKNOWN, file).line(size, libc::fgets);
    fgets_unlocked(buffer: *mut u8, size: c_int, file: *mut FILE) -> *mut c_char =
        Call::new(buffer, UNKNOWN, file).line(size, glibc::fgets_unlocked);
    __fgets_chk(buffer: *mut u8, capacity: usize, size: c_int, file: *mut FILE) -> *mut c_char =
        Call::new(buffer, capacity, file).line(size, libc::fgets);
    __fgets_unlocked_chk(buffer: *mut u8, capacity: usize, size: c_int, file: *mut FILE)
        -> *mut c_char = Call::new(buffer, capacity, file).line(size, glibc::fgets_unlocked);
    getline(line: *mut *mut c_char, room: *mut usize, file: *mut FILE) -> isize =
        read_growing(line, room, b'\n'.into(), file);
    getdelim(line: *mut *mut c_char, room: *mut usize, end: c_int, file: *mut FILE) -> isize =
        read_growing(line, room, end, file);
    __getdelim(line: *mut *mut c_char, room: *mut usize, end: c_int, file: *mut FILE) -> isize =
        read_growing(line, room, end, file);
}

/// The methods are as unsafe as the functions of libc that they stand for.
struct Call {
    buffer: *mut u8,
    /// `_FORTIFY_SOURCE` ends the program rather than pass this.
    capacity: usize,
    file: *mut FILE,
    records: Records,
    site: Option<&'static Site>,
}

impl Call {
    unsafe fn new(buffer: *mut u8, capacity: usize, file: *mut FILE) -> Self {
        let site = take_site();
        // SAFETY: the caller's contract.
        let records = unsafe { stream::check(file, site) };
        Self {
            buffer,
            capacity,
            file,
            records,
            site,
        }
    }

    fn fits(&self, size: usize) -> bool {
        size <= self.capacity
            && self
                .records
                .admit_store(Span::sized(self.buffer as usize, size))
    }

    unsafe fn store(&self, offset: usize, part: &[u8]) {
        if offset + part.len() > self.capacity {
            libio::__chk_fail();
        }
        let place = self.buffer.wrapping_add(offset);
        self.records
            .check_store(Span::sized(place as usize, part.len()), self.site);
        test_block(self.buffer as usize, offset + part.len(), self.site);
        // SAFETY: the place was just checked.
        unsafe { place.copy_from(part.as_ptr(), part.len()) };
    }

    #[inline(never)]
    unsafe fn items(&self, size: usize, count: usize, read: ReadItems) -> usize {
        if size.saturating_mul(count) > self.capacity {
            libio::__chk_fail();
        }
        // glibc lets the product wrap.
        let total = size.wrapping_mul(count);
        // SAFETY: the caller's contract, and libc is given only memory that is checked or ours.
        unsafe {
            if total == 0 || self.fits(total) {
                return read(self.buffer.cast(), size, count, self.file);
            }
            let (mut part, mut done) = ([0; SMALL], 0);
            while done < total {
                let wanted = part.len().min(total - done);
                let length = read(part.as_mut_ptr().cast(), 1, wanted, self.file);
                self.store(done, &part[..length]);
                done += length;
                if length < wanted {
                    return done / size;
                }
            }
            count
        }
    }

    #[inline(never)]
    unsafe fn line(&self, size: c_int, read: ReadLine) -> *mut c_char {
        // SAFETY: as in `items`.
        unsafe {
            if size <= 0 || self.fits(size as usize) {
                return read(self.buffer.cast(), size, self.file);
            }
            let mut done = 0;
            loop {
                let mut part = [UNTOUCHED; SMALL];
                let wanted = part.len().min(size as usize - done);
                if read(part.as_mut_ptr().cast(), wanted as c_int, self.file).is_null() {
                    let has_line = done != 0 && libc::feof(self.file) != 0;
                    return if has_line {
                        self.buffer.cast()
                    } else {
                        core::ptr::null_mut()
                    };
                }
                let part = touched(&part);
                self.store(done, part);
                done += part.len() - 1;
                if part.len() < wanted || part.ends_with(b"\n\0") || done + 1 == size as usize {
                    return self.buffer.cast();
                }
            }
        }
    }
}

/// `getdelim`, which believes that the line has `room` bytes.
#[inline(never)]
unsafe fn read_growing(
    line: *mut *mut c_char,
    room: *mut usize,
    end: c_int,
    file: *mut FILE,
) -> isize {
    let site = take_site();
    // SAFETY: the caller follows the contract of the libc function, which refuses null pointers.
    unsafe {
        let records = stream::check(file, site);
        if !line.is_null() && !room.is_null() {
            let [line_word, room_word] =
                [line as usize, room as usize].map(|word| Span::sized(word, size_of::<usize>()));
            records.check_store(line_word, site);
            records.check_store(room_word, site);
            let text = Span::sized(line.read_unaligned() as usize, room.read_unaligned());
            if text.start != 0 {
                records.check_store(text, site);
                // libc reads the two words again after it has written a part of the line.
                if text.overlaps(line_word) || text.overlaps(room_word) {
                    let what = "write by libc over the pointer or the size of the line";
                    Violation::Malformed {
                        what,
                        address: text.start,
                        site,
                    }
                    .report();
                }
            }
        }
        glibc::getdelim(line, room, end, file)
    }
}
