//! The checking mode: which allocation site did each write hit, and did the analysis foresee it?
//!
//! Only a program built with `STOCKADE_CHECK_ANALYSIS` calls any of this. A shadow table holds the
//! number of the allocation site for every word of memory, or 0 where there is none.

use crate::system::print::{c_text, fatal, say};
use crate::system::sys;
use core::ffi::c_char;
use core::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use core::{ptr, slice};
use stockade_abi::symbol;

const WORD_BITS: u32 = 3;
const LEAF_BITS: u32 = 22;
const ROOT_BITS: u32 = 47 - LEAF_BITS - WORD_BITS;
const PAIR_BITS: u32 = 24;

#[repr(C)]
struct Object {
    position: *const c_char,
    /// In some calling context the analysis gave up on it.
    is_merged: u32,
}

#[repr(C)]
struct Write {
    position: *const c_char,
    objects: *const Object,
    /// The sorted numbers of the objects that the analysis says it may hit.
    foreseen: *const u32,
    count: u32,
    /// It may also hit any merged object.
    hits_merged: u32,
    number: u32,
}

static ROOT: AtomicUsize = AtomicUsize::new(0);
static PAIRS: AtomicUsize = AtomicUsize::new(0);
static SEEN: AtomicUsize = AtomicUsize::new(0);
static UNFORESEEN: AtomicUsize = AtomicUsize::new(0);

/// The table of `1 << bits` zeroed atomics whose address `slot` holds, mapped on first use.
fn table<T>(slot: &AtomicUsize, bits: u32) -> &'static [T] {
    if slot.load(Relaxed) == 0 {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let (length, access) = (size_of::<T>() << bits, sys::READ_WRITE as usize);
        let arguments = [0, length, access, flags as usize, usize::MAX, 0];
        // SAFETY: a new mapping changes no existing memory.
        let Ok(fresh) = (unsafe { sys::call(libc::SYS_mmap, arguments) }) else {
            fatal!("no address space is left for the checking mode");
        };
        // A thread that loses this race wastes only untouched pages.
        let _ = slot.compare_exchange(0, fresh, Relaxed, Relaxed);
    }
    // SAFETY: each slot is always used with one length and one atomic type, for which zero bytes
    // are valid, and the mapping is never removed.
    unsafe { slice::from_raw_parts(slot.load(Relaxed) as *const T, 1 << bits) }
}

fn shadow(word: usize) -> Option<&'static AtomicU32> {
    let leaf = table::<AtomicUsize>(&ROOT, ROOT_BITS).get(word >> LEAF_BITS)?;
    table(leaf, LEAF_BITS).get(word % (1 << LEAF_BITS))
}

fn is_new_pair(write: u32, object: u32) -> bool {
    let pair = (write as usize) << 32 | object as usize;
    let pairs = table::<AtomicUsize>(&PAIRS, PAIR_BITS);
    let start = pair.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - PAIR_BITS);
    for slot in pairs[start..].iter().chain(pairs) {
        match slot.load(Relaxed) {
            0 if slot.compare_exchange(0, pair, Relaxed, Relaxed).is_ok() => return true,
            _ if slot.load(Relaxed) == pair => return false,
            _ => {}
        }
    }
    true
}

#[unsafe(export_name = symbol!(observed_object))]
extern "C" fn observed_object(address: usize) -> u32 {
    shadow(address >> WORD_BITS).map_or(0, |entry| entry.load(Relaxed))
}

#[unsafe(export_name = symbol!(observe_object))]
extern "C" fn observe_object(address: usize, size: usize, object: u32) {
    if address != 0 {
        let words = address >> WORD_BITS..address.saturating_add(size).div_ceil(1 << WORD_BITS);
        for entry in words.map_while(shadow) {
            entry.store(object, Relaxed);
        }
    }
}

#[unsafe(export_name = symbol!(observe_write))]
extern "C" fn observe_write(address: usize, write: &Write) {
    let number = observed_object(address);
    if number == 0 || !is_new_pair(write.number, number) {
        return;
    }
    SEEN.fetch_add(1, Relaxed);
    // SAFETY: the passes emit these constants, and every number in the shadow is from their table.
    let (object, foreseen, written_at) = unsafe {
        (
            &*write.objects.add(number as usize),
            &*ptr::slice_from_raw_parts(write.foreseen, write.count as usize),
            c_text(write.position),
        )
    };
    if write.hits_merged & object.is_merged == 0 && foreseen.binary_search(&number).is_err() {
        UNFORESEEN.fetch_add(1, Relaxed);
        // SAFETY: as above.
        let made_at = unsafe { c_text(object.position) };
        say!(
            "unforeseen: the write at {} hit the object from {}",
            written_at.unwrap_or_default(),
            made_at.unwrap_or_default()
        );
    }
}

#[unsafe(export_name = symbol!(observe_exit))]
extern "C" fn observe_exit() {
    let (seen, unforeseen) = (SEEN.load(Relaxed), UNFORESEEN.load(Relaxed));
    say!("observed {seen} pairs of a write and an allocation site, {unforeseen} unforeseen");
}
