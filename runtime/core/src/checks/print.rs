//! The stand-ins for the printf family. Each ends in a `_chk` function of libc, which with a level
//! of 0 is the plain one.

use super::arguments::{Arguments, variadic_stand_ins};
use super::bounds::test_block;
use super::counts::{self, Counts};
use super::scratch::{self, SMALL, UNTOUCHED, out_of_memory, touched};
use super::stream::{self, Records};
use super::{check, libio, take_site};
use crate::memory::blocks;
use crate::memory::ownership::protected;
use crate::system::ranges::Span;
use crate::system::report::{Site, Violation};
use crate::system::sys;
use core::ffi::{c_char, c_int};
use libc::FILE;

type Text = *const c_char;
type Buffer = *mut c_char;

/// The size of a buffer that the caller says nothing about.
const UNLIMITED: usize = usize::MAX;

unsafe extern "C" {
    fn __vfprintf_chk(file: *mut FILE, level: c_int, format: Text, list: *mut Arguments) -> c_int;
    fn __vdprintf_chk(file: c_int, level: c_int, format: Text, list: *mut Arguments) -> c_int;
    fn __vasprintf_chk(out: *mut Buffer, level: c_int, format: Text, list: *mut Arguments)
    -> c_int;
    fn __vsnprintf_chk(
        buffer: Buffer,
        limit: usize,
        level: c_int,
        size: usize,
        format: Text,
        list: *mut Arguments,
    ) -> c_int;
}

variadic_stand_ins! {
    printf, vprintf(format: Text) = |list| Call::new(0, format, list).print_to_stream(libio::stdout);
    fprintf, vfprintf(file: *mut FILE, format: Text) =
        |list| Call::new(0, format, list).print_to_stream(file);
    dprintf, vdprintf(file: c_int, format: Text) =
        |list| Call::new(0, format, list).print_to_descriptor(file);
    asprintf, vasprintf(out: *mut Buffer, format: Text) =
        |list| Call::new(0, format, list).print_to_new_block(out);
    sprintf, vsprintf(buffer: Buffer, format: Text) =
        |list| Call::new(0, format, list).print_to_buffer(buffer, UNLIMITED, UNLIMITED);
    snprintf, vsnprintf(buffer: Buffer, limit: usize, format: Text) =
        |list| Call::new(0, format, list).print_to_buffer(buffer, limit, UNLIMITED);
}

/// What `_FORTIFY_SOURCE` calls. `size` is that of the buffer, as far as the compiler knows it.
mod fortified {
    use super::{Buffer, Call, FILE, Text, UNLIMITED, c_int, libio, variadic_stand_ins};

    variadic_stand_ins! {
        __printf_chk, __vprintf_chk(level: c_int, format: Text) =
            |list| Call::new(level, format, list).print_to_stream(libio::stdout);
        __fprintf_chk, __vfprintf_chk(file: *mut FILE, level: c_int, format: Text) =
            |list| Call::new(level, format, list).print_to_stream(file);
        __dprintf_chk, __vdprintf_chk(file: c_int, level: c_int, format: Text) =
            |list| Call::new(level, format, list).print_to_descriptor(file);
        __asprintf_chk, __vasprintf_chk(out: *mut Buffer, level: c_int, format: Text) =
            |list| Call::new(level, format, list).print_to_new_block(out);
        __sprintf_chk, __vsprintf_chk(buffer: Buffer, level: c_int, size: usize, format: Text) =
            |list| Call::new(level, format, list).print_to_buffer(buffer, UNLIMITED, size);
        __snprintf_chk, __vsnprintf_chk(
            buffer: Buffer, limit: usize, level: c_int, size: usize, format: Text
        ) = |list| match limit <= size {
            true => Call::new(level, format, list).print_to_buffer(buffer, limit, size),
            false => libio::__chk_fail(),
        };
    }
}

/// The methods are as unsafe as the functions of libc that they stand for.
#[derive(Clone, Copy)]
struct Call {
    level: c_int,
    format: Text,
    arguments: Arguments,
    site: Option<&'static Site>,
}

impl Call {
    fn new(level: c_int, format: Text, arguments: Arguments) -> Self {
        Self {
            level,
            format,
            arguments,
            site: take_site(),
        }
    }

    /// Checks each `%n`, and gives `print` the same call with a format that nothing can change.
    #[inline(never)]
    unsafe fn vetted(self, records: &Records, print: &mut dyn FnMut(Self) -> c_int) -> c_int {
        if self.format.is_null() {
            return print(self);
        }
        let store = |span| records.check_store(span, self.site);
        let with_copy = |copy: &mut [u8]| {
            let mut call = Self {
                format: copy.as_ptr().cast(),
                ..self
            };
            let mut finish = |counts| {
                match counts {
                    Counts::None => return print(call),
                    Counts::Shown(arguments) => call.arguments = arguments,
                    Counts::Ambiguous => self.report_ambiguity(),
                }
                // At this level glibc itself takes `%n` only from a format that is read-only.
                if self.level > 0 {
                    call.format = self.format;
                }
                print(call)
            };
            // SAFETY: the copy ends with its NUL, and the arguments are the caller's.
            unsafe { counts::find(copy, self.arguments, &store, &mut finish) }
        };
        // SAFETY: the caller passes a C string.
        let result = unsafe { scratch::with_text(self.format, with_copy) };
        result.flatten().unwrap_or_else(out_of_memory)
    }

    fn report_ambiguity(self) {
        let violation = Violation::Malformed {
            what: "%n among arguments of conflicting or unknown types, in the format",
            address: self.format as usize,
            site: self.site,
        };
        violation.report();
    }

    #[inline(never)]
    unsafe fn print_to_stream(self, file: *mut FILE) -> c_int {
        // SAFETY: the caller's contract.
        unsafe {
            self.vetted(&stream::check(file, self.site), &mut |mut call| {
                __vfprintf_chk(file, call.level, call.format, &mut call.arguments)
            })
        }
    }

    #[inline(never)]
    unsafe fn print_to_descriptor(self, file: c_int) -> c_int {
        // SAFETY: the caller's contract.
        unsafe {
            self.vetted(&Records::NONE, &mut |mut call| {
                __vdprintf_chk(file, call.level, call.format, &mut call.arguments)
            })
        }
    }

    #[inline(never)]
    unsafe fn print_to_new_block(self, out: *mut Buffer) -> c_int {
        check(out as usize, size_of::<Buffer>(), self.site);
        // SAFETY: the caller's contract.
        unsafe {
            self.vetted(&Records::NONE, &mut |mut call| {
                __vasprintf_chk(out, call.level, call.format, &mut call.arguments)
            })
        }
    }

    /// Output is cut at `limit`, and ends the program if it would pass `size`.
    #[inline(never)]
    unsafe fn print_to_buffer(self, buffer: Buffer, limit: usize, size: usize) -> c_int {
        let whole = Span::sized(buffer as usize, limit);
        let fits = limit == 0 || protected(whole).is_none() && blocks::fit(whole.start, limit);
        // SAFETY: the caller's contract.
        unsafe {
            self.vetted(&Records::NONE, &mut |call| match fits {
                true => call.format_into(buffer, limit),
                false => call.by_way_of_scratch(buffer, limit, size),
            })
        }
    }

    unsafe fn format_into(mut self, buffer: Buffer, limit: usize) -> c_int {
        // SAFETY: the caller's contract.
        unsafe {
            __vsnprintf_chk(
                buffer,
                limit,
                self.level,
                limit,
                self.format,
                &mut self.arguments,
            )
        }
    }

    /// Learns what is written before any of it reaches `buffer`. This also keeps the habit of
    /// appending with `sprintf(line, "%s...", line)` working, as it does in glibc.
    unsafe fn by_way_of_scratch(self, buffer: Buffer, limit: usize, size: usize) -> c_int {
        // SAFETY: libc returns the calling thread's errno.
        let errno = unsafe { *libc::__errno_location() };
        let mut room = SMALL.min(limit);
        loop {
            // SAFETY: the scratch has `room` bytes, and the part of `buffer` is checked first.
            let attempt = scratch::with_bytes::<SMALL, _>(room, |scratch| unsafe {
                scratch.write_bytes(UNTOUCHED, room);
                // `%m` must print the same each time.
                sys::set_errno(errno);
                let result = self.format_into(scratch.cast(), room);
                let output = core::slice::from_raw_parts(scratch, room);
                // A call that fails does not say how far it came, but leaves a NUL there.
                let (length, needed) = match usize::try_from(result) {
                    Ok(length) => (length + 1, length + 1),
                    Err(_) => match touched(output).len() {
                        length if length == room => (room, room * 2),
                        length => (length, room),
                    },
                };
                let length = length.min(limit);
                if length > size {
                    libio::__chk_fail();
                }
                check(buffer as usize, length, self.site);
                test_block(buffer as usize, length, self.site);
                if needed.min(limit) > room {
                    return Err(needed.min(limit));
                }
                buffer.copy_from(scratch.cast(), length);
                Ok(result)
            });
            match attempt {
                Some(Ok(result)) => return result,
                Some(Err(needed)) => room = needed,
                None => return out_of_memory(),
            }
        }
    }
}
