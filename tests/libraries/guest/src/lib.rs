//! A library for C. hosts/guest.h describes its functions.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{panic, slice, thread};

unsafe extern "C" {
    safe fn careless_c_touch(address: usize);
    safe fn careless_c_describe(number: c_int) -> *mut c_char;
}

static CALLS: AtomicUsize = AtomicUsize::new(0);
thread_local!(static PER_THREAD: Cell<usize> = const { Cell::new(0) });

/// The address as an attacker would know it: from text.
fn leak<T>(victim: &T) -> usize {
    usize::from_str_radix(&format!("{victim:p}")[2..], 16).unwrap()
}

fn attack(victim: &str, touch: fn(usize)) {
    let (block, local) = (vec![black_box(7_u8); 32], [black_box(7_u8); 32]);
    match victim {
        "heap" => touch(leak(&block[0])),
        "local" => touch(leak(&local)),
        "static" => touch(leak(&CALLS)),
        "thread-local" => touch(PER_THREAD.with(leak)),
        "local-of-another-thread" => {
            let address = leak(&local);
            thread::spawn(move || touch(address)).join().unwrap();
        }
        other => panic!("no victim is called {other}"),
    }
}

/// # Safety
/// `victim` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn guest_attack(victim: *const c_char, from_c: bool) {
    // SAFETY: the caller's promise.
    let victim = unsafe { CStr::from_ptr(victim) }.to_str().unwrap();
    match from_c {
        true => attack(victim, |address| careless_c_touch(address)),
        false => attack(victim, careless::touch),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn guest_touch(address: usize) {
    careless::touch(address);
}

#[unsafe(no_mangle)]
pub extern "C" fn guest_show_local(callback: extern "C" fn(usize)) {
    let local = [black_box(7_u8); 32];
    callback(leak(&local));
    println!("{}", local[black_box(0)]);
}

#[unsafe(no_mangle)]
pub extern "C" fn guest_count() -> usize {
    PER_THREAD.set(PER_THREAD.get() + 1);
    CALLS.fetch_add(1, Relaxed) + 1
}

/// # Safety
/// `bytes` must have room for `length` of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn guest_fill(bytes: *mut u8, length: usize) {
    let (mut on_stack, mut on_heap) = ([0; 8], vec![0; length]);
    careless::spill(&mut on_stack, b"abcdefgh");
    on_heap
        .iter_mut()
        .zip(on_stack.iter().cycle())
        .for_each(|(to, from)| *to = *from);
    careless::stamp(&mut on_heap);
    // SAFETY: the caller's promise.
    careless::spill(
        unsafe { slice::from_raw_parts_mut(bytes, length) },
        &on_heap,
    );
}

#[unsafe(no_mangle)]
pub extern "C" fn guest_greeting(number: c_int) -> *mut c_char {
    CString::new(format!("hello {number}")).unwrap().into_raw()
}

#[unsafe(no_mangle)]
pub extern "C" fn guest_describe(number: c_int) -> *mut c_char {
    careless_c_describe(number)
}

/// # Safety
/// `text` must be a C string from `malloc`, which is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn guest_shout(text: *mut c_char) -> *mut c_char {
    // SAFETY: the caller's promise.
    let mut bytes = unsafe { CString::from_raw(text) }.into_bytes();
    bytes.extend([b'!'; 1000]);
    CString::new(bytes).unwrap().into_raw()
}

#[unsafe(no_mangle)]
pub extern "C" fn guest_nest(
    depth: c_int,
    callback: extern "C" fn(c_int, *mut c_void),
    data: *mut c_void,
) {
    callback(depth, data);
    guest_count();
}

#[unsafe(no_mangle)]
pub extern "C" fn guest_sum(a: i64, b: i64, c: i64, d: i64, e: i64, f: i64, g: f64) -> f64 {
    (a + b + c + d + e + f) as f64 + g
}

#[unsafe(no_mangle)]
pub extern "C" fn guest_survives_panic() -> bool {
    panic::catch_unwind(|| panic::resume_unwind(Box::new(black_box(1)))).is_err()
}
