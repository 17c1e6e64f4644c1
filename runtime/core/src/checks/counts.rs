//! Finds the stores that a printf format makes with `%n`.
//!
//! What glibc takes for a conversion depends on its version and on the handlers that the program
//! registered, so its own parser decides. That gives only the type of each argument. An `n` is a
//! conversion if a `d` in its place changes a type, and the new type has the size of the store.

use super::arguments::Arguments;
use super::scratch::{self, SMALL};
use crate::system::ranges::Span;
use core::ffi::{c_char, c_int};
use core::ptr::null_mut;

const PA_INT: c_int = 0;
const PA_CHAR: c_int = 1;
const PA_STRING: c_int = 3;
const PA_POINTER: c_int = 5;
const PA_FLOAT: c_int = 6;
const PA_DOUBLE: c_int = 7;
const PA_FLAG_LONG_LONG: c_int = 1 << 8;
const PA_FLAG_LONG: c_int = 1 << 9;
const PA_FLAG_SHORT: c_int = 1 << 10;
const PA_FLAG_PTR: c_int = 1 << 11;
/// Our own mark for an argument that no conversion uses.
const UNUSED: c_int = -1;

unsafe extern "C" {
    fn parse_printf_format(format: *const c_char, room: usize, types: *mut c_int) -> usize;
}

pub enum Counts {
    None,
    /// Each store was shown to the caller, and this list has the arguments that it was found from.
    Shown(Arguments),
    /// Where a store goes depends on which of glibc's two passes over the format makes it.
    Ambiguous,
}

/// How an argument is passed.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Word,
    Double,
    LongDouble,
    /// A type that the program registered.
    Unknown,
}

impl Class {
    fn of(kind: c_int) -> Self {
        match kind & 0xff {
            _ if kind & PA_FLAG_PTR != 0 => Self::Word,
            PA_INT..=PA_POINTER => Self::Word,
            PA_DOUBLE if kind & PA_FLAG_LONG_LONG != 0 => Self::LongDouble,
            PA_FLOAT | PA_DOUBLE => Self::Double,
            _ => Self::Unknown,
        }
    }
}

fn fills_word(kind: c_int) -> bool {
    kind & (PA_FLAG_PTR | PA_FLAG_LONG | PA_FLAG_LONG_LONG) != 0
        || (PA_STRING..=PA_POINTER).contains(&kind)
}

/// The position of the first `n` from `start` on that follows a `%` with no common conversion between.
fn next_candidate(format: &[u8], start: usize) -> Option<usize> {
    let mut is_open = false;
    for (position, &byte) in format.iter().enumerate().skip(start) {
        match byte {
            b'%' => is_open = true,
            _ if !is_open => {}
            b'n' => return Some(position),
            b'f' if format[position - 1] == b'w' => {}
            b'c'..=b'g' | b'i' | b'o' | b'p' | b's' | b'u' | b'x' | b'X' => is_open = false,
            _ => {}
        }
    }
    None
}

/// Shows `store` each range that `format` writes with `%n`, and then calls `work`. `None` if there is
/// no memory.
///
/// # Safety
/// `format` must end with its only NUL, and `arguments` must suit it.
pub unsafe fn find(
    format: &mut [u8],
    arguments: Arguments,
    store: &dyn Fn(Span),
    work: &mut dyn FnMut(Counts) -> c_int,
) -> Option<c_int> {
    match next_candidate(format, 0) {
        None => Some(work(Counts::None)),
        // SAFETY: the same contract.
        Some(_) => unsafe { find_closely(format, arguments, store, work) },
    }
}

#[cold]
#[inline(never)]
unsafe fn find_closely(
    format: &mut [u8],
    arguments: Arguments,
    store: &dyn Fn(Span),
    work: &mut dyn FnMut(Counts) -> c_int,
) -> Option<c_int> {
    const WORDS_EACH: usize = 3;
    // SAFETY: the caller's promise. The scratch has three words for each argument, which leaves room
    // to align a `long double`, and then three tables of types.
    unsafe {
        // `%m` prints errno, which the parser can set.
        let errno = *libc::__errno_location();
        // A part of the format has no more arguments than the whole.
        let count = parse_printf_format(format.as_ptr().cast(), 0, null_mut());
        let size = count.checked_mul(WORDS_EACH * size_of::<usize>() + 3 * size_of::<c_int>())?;
        scratch::with_bytes::<SMALL, _>(size, |bytes| {
            bytes.write_bytes(0, size);
            let words: &mut [usize] =
                core::slice::from_raw_parts_mut(bytes.cast(), count * WORDS_EACH);
            let types =
                core::slice::from_raw_parts_mut(words.as_mut_ptr_range().end.cast(), count * 3);
            let counts = examine(format, arguments, words, types, store);
            crate::system::sys::set_errno(errno);
            work(counts)
        })
    }
}

/// `tables` is room for three types for each argument, and `words` for their values.
unsafe fn examine(
    format: &mut [u8],
    arguments: Arguments,
    words: &mut [usize],
    tables: &mut [c_int],
    store: &dyn Fn(Span),
) -> Counts {
    let count = tables.len() / 3;
    let (whole, tables) = tables.split_at_mut(count);
    let (with_n, with_d) = tables.split_at_mut(count);
    // SAFETY: the format is a C string. glibc takes an argument that nothing uses for an `int`.
    unsafe { parse_printf_format(format.as_ptr().cast(), count, whole.as_mut_ptr()) };

    let mut counts = Counts::None;
    let mut start = 0;
    while let Some(letter) = next_candidate(format, start) {
        start = letter + 1;
        parse_up_to(format, letter, b'd', with_d);
        parse_up_to(format, letter, b'n', with_n);
        let Some(index) = (0..count).find(|&index| with_n[index] != with_d[index]) else {
            continue;
        };
        // The first pass knows only the types so far, and the second only the last use of each.
        let agree = with_n.iter().zip(&*whole).all(|(&early, &late)| {
            Class::of(late) != Class::Unknown
                && (early == UNUSED || Class::of(early) == Class::of(late))
        });
        if !agree || !fills_word(whole[index]) {
            return Counts::Ambiguous;
        }
        if matches!(counts, Counts::None) {
            // SAFETY: the caller's promise.
            unsafe { copy_arguments(arguments, whole, words) };
            counts = Counts::Shown(Arguments::in_memory(words.as_ptr()));
        }
        let size = match with_d[index] {
            PA_CHAR => 1,
            kind if kind & PA_FLAG_SHORT != 0 => 2,
            // The parser takes these two for an `int`, and the first pass for a `long long`.
            PA_INT if !matches!(format[letter - 1], b'L' | b'q') => 4,
            _ => 8,
        };
        let slot = slots(whole).nth(index).unwrap_or_default();
        store(Span::sized(words[slot], size));
    }
    counts
}

/// The types that the format has if it ends at `position` with `letter`.
fn parse_up_to(format: &mut [u8], position: usize, letter: u8, types: &mut [c_int]) {
    types.fill(UNUSED);
    format[position] = letter;
    let next = core::mem::take(&mut format[position + 1]);
    // SAFETY: the format was just given a NUL, and the length is the table's.
    unsafe { parse_printf_format(format.as_ptr().cast(), types.len(), types.as_mut_ptr()) };
    format[position + 1] = next;
}

/// The index of each argument's first word, if all are passed in memory.
fn slots(types: &[c_int]) -> impl Iterator<Item = usize> {
    types.iter().scan(0usize, |next, &kind| {
        let size = if Class::of(kind) == Class::LongDouble {
            2
        } else {
            1
        };
        let slot = next.next_multiple_of(size);
        *next = slot + size;
        Some(slot)
    })
}

/// The caller's own arguments could lie where one `%n` changes the pointer of the next.
unsafe fn copy_arguments(mut arguments: Arguments, types: &[c_int], words: &mut [usize]) {
    for (&kind, slot) in types.iter().zip(slots(types)) {
        // SAFETY: the caller's arguments have these types.
        unsafe {
            match Class::of(kind) {
                Class::LongDouble => [words[slot], words[slot + 1]] = arguments.long_double(),
                Class::Double => words[slot] = arguments.double(),
                Class::Word | Class::Unknown => words[slot] = arguments.word(),
            }
        }
    }
}
