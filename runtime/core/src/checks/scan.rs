//! The stand-ins for the scanf family.
//!
//! glibc is given a private format and private pointers, since the conversions could overwrite the
//! caller's. If a string might not fit in what may be written, glibc is asked to allocate it, and it
//! is checked and copied once its length is known.

use super::arguments::{Arguments, variadic_stand_ins};
use super::scan_format::{Conversion, Pieces, Store};
use super::scratch::{self, SMALL, out_of_memory};
use super::stream::{self, Records};
use super::{libio, take_site};
use crate::system::ranges::Span;
use crate::system::report::Site;
use core::ffi::{c_char, c_int};
use core::num::NonZero;
use libc::FILE;

type Text = *const c_char;
type Scan<Input> = unsafe extern "C" fn(Input, Text, *mut Arguments) -> c_int;

mod glibc {
    use super::{Arguments, FILE, Scan, Text, c_int};

    unsafe extern "C" {
        pub fn vfscanf(file: *mut FILE, format: Text, list: *mut Arguments) -> c_int;
        pub fn vsscanf(input: Text, format: Text, list: *mut Arguments) -> c_int;
        pub fn __isoc99_vfscanf(file: *mut FILE, format: Text, list: *mut Arguments) -> c_int;
        pub fn __isoc99_vsscanf(input: Text, format: Text, list: *mut Arguments) -> c_int;
        // These came with glibc 2.38.
        #[linkage = "extern_weak"]
        pub safe static __isoc23_vfscanf: Option<Scan<*mut FILE>>;
        #[linkage = "extern_weak"]
        pub safe static __isoc23_vsscanf: Option<Scan<Text>>;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Gnu,
    C99,
    C23,
}

variadic_stand_ins! {
    scanf, vscanf(format: Text) = |list| scan_stream(Dialect::Gnu, libio::stdin, format, list);
    fscanf, vfscanf(file: *mut FILE, format: Text) =
        |list| scan_stream(Dialect::Gnu, file, format, list);
    sscanf, vsscanf(input: Text, format: Text) =
        |list| scan_text(Dialect::Gnu, input, format, list);
    __isoc99_scanf, __isoc99_vscanf(format: Text) =
        |list| scan_stream(Dialect::C99, libio::stdin, format, list);
    __isoc99_fscanf, __isoc99_vfscanf(file: *mut FILE, format: Text) =
        |list| scan_stream(Dialect::C99, file, format, list);
    __isoc99_sscanf, __isoc99_vsscanf(input: Text, format: Text) =
        |list| scan_text(Dialect::C99, input, format, list);
    __isoc23_scanf, __isoc23_vscanf(format: Text) =
        |list| scan_stream(Dialect::C23, libio::stdin, format, list);
    __isoc23_fscanf, __isoc23_vfscanf(file: *mut FILE, format: Text) =
        |list| scan_stream(Dialect::C23, file, format, list);
    __isoc23_sscanf, __isoc23_vsscanf(input: Text, format: Text) =
        |list| scan_text(Dialect::C23, input, format, list);
}

#[inline(never)]
unsafe fn scan_stream(dialect: Dialect, file: *mut FILE, format: Text, list: Arguments) -> c_int {
    let site = take_site();
    let scan = match dialect {
        Dialect::Gnu => glibc::vfscanf,
        Dialect::C99 => glibc::__isoc99_vfscanf,
        Dialect::C23 => glibc::__isoc23_vfscanf.unwrap_or(glibc::__isoc99_vfscanf),
    };
    // SAFETY: the caller follows the contract of `vfscanf`.
    unsafe {
        let records = stream::check(file, site);
        let call = Call {
            dialect,
            longest: usize::MAX,
            records,
            site,
        };
        call.run(format, list, &|format, mut list| {
            scan(file, format, &mut list)
        })
    }
}

#[inline(never)]
unsafe fn scan_text(dialect: Dialect, input: Text, format: Text, list: Arguments) -> c_int {
    let site = take_site();
    let scan = match dialect {
        Dialect::Gnu => glibc::vsscanf,
        Dialect::C99 => glibc::__isoc99_vsscanf,
        Dialect::C23 => glibc::__isoc23_vsscanf.unwrap_or(glibc::__isoc99_vsscanf),
    };
    // SAFETY: the caller follows the contract of `vsscanf`.
    unsafe {
        let call = Call {
            dialect,
            longest: libc::strlen(input),
            records: Records::NONE,
            site,
        };
        call.run(format, list, &|format, mut list| {
            scan(input, format, &mut list)
        })
    }
}

struct Call {
    dialect: Dialect,
    /// How many characters the input can have.
    longest: usize,
    records: Records,
    site: Option<&'static Site>,
}

/// One argument, and what glibc says of it if it is a string that glibc allocates.
#[repr(C)]
struct Target {
    address: usize,
    /// The size of a character if this is a string, or else 0.
    unit: usize,
    /// How much input had been read before and after the string. It may have NULs in it.
    start: usize,
    end: usize,
    block: *mut u8,
}

/// What the private format and list need for a string, beyond what the caller's do.
const ADDED_TEXT: usize = " %lnml%ln".len();
const POINTERS_EACH: usize = 3;

/// Fills a slice from its start.
struct Filler<'a, T>(&'a mut [T], usize);

impl<T: Copy> Filler<'_, T> {
    fn add(&mut self, items: &[T]) {
        self.0[self.1..][..items.len()].copy_from_slice(items);
        self.1 += items.len();
    }
}

impl Call {
    /// # Safety
    /// `format` must be null or a C string, `list` must suit it, and `scan` must be a scanf.
    #[inline(never)]
    unsafe fn run(
        &self,
        format: Text,
        list: Arguments,
        scan: &dyn Fn(Text, Arguments) -> c_int,
    ) -> c_int {
        if format.is_null() {
            return scan(format, list);
        }
        let with_copy = |copy: &mut [u8]| {
            let pieces = Pieces::new(&copy[..copy.len() - 1], self.dialect == Dialect::Gnu);
            let most = copy.iter().filter(|&&byte| byte == b'%').count();
            let text_size = copy.len() + most * ADDED_TEXT;
            let size =
                most * (size_of::<Target>() + POINTERS_EACH * size_of::<usize>()) + text_size;
            // SAFETY: the scratch has room for the three arrays, and all zeros is valid for each.
            scratch::with_bytes::<SMALL, _>(size, |bytes| unsafe {
                use core::slice::from_raw_parts_mut as array;
                bytes.write_bytes(0, size);
                let targets: &mut [Target] = array(bytes.cast(), most);
                let pointers: &mut [usize] =
                    array(targets.as_mut_ptr_range().end.cast(), most * POINTERS_EACH);
                let text: &mut [u8] = array(pointers.as_mut_ptr_range().end.cast(), text_size);

                let allocates = !self.find_targets(pieces.clone(), list, targets);
                rewrite(pieces, allocates, targets, text, pointers);
                let result = scan(
                    text.as_ptr().cast(),
                    Arguments::in_memory(pointers.as_ptr()),
                );
                targets.iter().for_each(|target| self.deliver(target));
                result
            })
        };
        // SAFETY: the caller's promise.
        let result = unsafe { scratch::with_text(format, with_copy) };
        result.flatten().unwrap_or_else(out_of_memory)
    }

    /// Checks the stores of known size, and says whether every string is sure to fit.
    unsafe fn find_targets(&self, pieces: Pieces, list: Arguments, targets: &mut [Target]) -> bool {
        let mut rest = list;
        let mut all_fit = true;
        let conversions = pieces.filter_map(|piece| piece.conversion);
        for (conversion, target) in conversions.filter(takes_argument).zip(targets) {
            // SAFETY: the caller's list has a pointer for each conversion.
            target.address = unsafe {
                match conversion.position {
                    Some(position) => {
                        let mut list = list;
                        (0..position.get()).fold(0, |_, _| list.word())
                    }
                    None => rest.word(),
                }
            };
            match conversion.store {
                // glibc stops at a null pointer, or faults.
                _ if target.address == 0 => {}
                Store::Nothing => {}
                Store::Bytes(size) => {
                    self.records
                        .check_store(Span::sized(target.address, size), self.site);
                }
                Store::Text { unit } => {
                    target.unit = unit;
                    let width = conversion.width.map_or(usize::MAX, NonZero::get);
                    let size = width
                        .min(self.longest)
                        .saturating_add(1)
                        .saturating_mul(unit);
                    all_fit &= self.records.admit_store(Span::sized(target.address, size));
                }
            }
        }
        all_fit
    }

    /// Moves a string that glibc allocated to where the caller asked for it.
    unsafe fn deliver(&self, target: &Target) {
        if target.block.is_null() {
            return;
        }
        // SAFETY: glibc left a string of that length in a block of its own, and its place is checked.
        unsafe {
            let characters = match target.unit {
                1 => target.end.saturating_sub(target.start),
                _ => libc::wcslen(target.block.cast()),
            };
            let size = (characters + 1) * target.unit;
            self.records
                .check_store(Span::sized(target.address, size), self.site);
            target.block.copy_to(target.address as *mut u8, size);
            libc::free(target.block.cast());
        }
    }
}

fn takes_argument(conversion: &Conversion) -> bool {
    conversion.store != Store::Nothing
}

/// Makes a format without positions, and its pointers. If one string is allocated then all are, so
/// that two with the same target are still written in order.
fn rewrite(
    pieces: Pieces,
    allocates: bool,
    targets: &mut [Target],
    text: &mut [u8],
    pointers: &mut [usize],
) {
    let (mut text, mut pointers) = (Filler(text, 0), Filler(pointers, 0));
    let mut targets = targets.iter_mut();
    for piece in pieces {
        text.add(piece.literal);
        let Some(conversion) = piece.conversion else {
            break;
        };
        let Conversion {
            flags_and_width,
            modifier,
            letter,
            ..
        } = conversion;
        let parts: [&[u8]; 5] = match takes_argument(&conversion)
            .then(|| targets.next())
            .flatten()
        {
            Some(target) if allocates && target.unit != 0 => {
                let (start, end) = (&raw mut target.start, &raw mut target.end);
                pointers.add(&[start as usize, &raw mut target.block as usize, end as usize]);
                // `%s` skips white space, which is no part of the string.
                let before: &[u8] = if letter[0] == b'[' { b"%ln%" } else { b" %ln%" };
                let modifier: &[u8] = if target.unit == 1 { b"m" } else { b"ml" };
                [before, flags_and_width, modifier, letter, b"%ln"]
            }
            target => {
                pointers.add(target.map(|target| target.address).as_slice());
                [b"%", flags_and_width, modifier, letter, b""]
            }
        };
        parts.iter().for_each(|part| text.add(part));
    }
}
