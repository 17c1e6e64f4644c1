//! Writes through untrusted pointers to each kind of memory. The argument chooses which.

use std::cell::Cell;
use std::ffi::c_void;
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{env, ptr, thread};

const SECRET: u8 = 0xA5;
const INK: u8 = 0x11;
/// No region has this bit among its offsets.
const HIGH_BIT: usize = 1 << 46;

static mut STATIC: [u8; 16] = [0; 16];

thread_local! {
    static THREAD_LOCAL: Cell<[u8; 16]> = const { Cell::new([0; 16]) };
}

unsafe extern "C" {
    fn mmap(
        at: usize,
        length: usize,
        access: i32,
        flags: i32,
        file: i32,
        offset: i64,
    ) -> *mut c_void;
}

/// A macro, so that each use is a write of its own.
macro_rules! put {
    ($start:expr, $index:expr) => {{
        let target: *mut u8 = $start.wrapping_add(black_box($index));
        // SAFETY: None; the index is not checked.
        unsafe { target.write_volatile(INK) }
    }};
}

/// Goes by way of text, so that no pointer flows.
fn address(pointer: *const u8) -> usize {
    usize::from_str_radix(&format!("{pointer:p}")[2..], 16).unwrap()
}

/// `write` is given the address of a safe object.
fn aim(write: impl FnOnce(usize)) {
    let victim = black_box(vec![SECRET; 64]);
    write(address(victim.as_ptr()));
    let is_intact = black_box(&victim).iter().all(|&byte| byte == SECRET);
    println!("victim {}", if is_intact { "intact" } else { "corrupted" });
}

fn in_region() {
    let (mut heap, mut stack) = (vec![0; 16], [0; 16]);
    put!(heap.as_mut_ptr(), 3);
    put!(stack.as_mut_ptr(), 4);
    let mut counters = vec![0_u64; 4];
    // SAFETY: the index is in bounds, and nothing else uses the element meanwhile.
    let counter = unsafe { AtomicU64::from_ptr(counters.as_mut_ptr().add(black_box(2))) };
    counter.fetch_add(4, Relaxed);
    // Each of these becomes one instruction that sets a flag.
    assert!(counter.fetch_sub(1, Relaxed) != 1);
    assert!(counter.fetch_or(4, Relaxed) & 4 == 0);
    // SAFETY: both ranges are in bounds.
    unsafe { ptr::copy_nonoverlapping([5; 6].as_ptr(), heap.as_mut_ptr().add(black_box(10)), 6) };
    assert_eq!((heap[3], heap[15], stack[4], counters[2]), (INK, 5, INK, 7));
}

/// One write serves a heap block and memory outside the region.
fn in_either(outside: *mut u8, write: impl Fn(*mut u8)) {
    let mut heap = vec![0; 16];
    for target in black_box([heap.as_mut_ptr(), outside]) {
        write(target);
        // SAFETY: both have 16 bytes.
        assert_eq!(unsafe { target.add(5).read() }, INK);
    }
}

fn main() {
    match env::args().nth(1).unwrap().as_str() {
        "correct" => {
            in_region();
            thread::spawn(in_region).join().unwrap();
            // SAFETY: the mapping is new, private and anonymous.
            let mapping = unsafe { mmap(0, 4096, 3, 0x22, -1, 0) };
            in_either(mapping.cast(), |start| put!(start, 5));
            in_either((&raw mut STATIC).cast(), |start| put!(start, 5));
            THREAD_LOCAL.with(|it| in_either(it.as_ptr().cast(), |start| put!(start, 5)));
            println!("ok");
        }
        "from-heap" => aim(|victim| {
            let mut buffer = vec![0; 16];
            put!(
                buffer.as_mut_ptr(),
                victim.wrapping_sub(address(buffer.as_ptr()))
            );
        }),
        "from-static" => aim(|victim| {
            let buffer = (&raw mut STATIC).cast::<u8>();
            put!(buffer, victim.wrapping_sub(address(buffer)));
        }),
        "high-bit" => {
            let mut buffer = vec![0; 16];
            put!(buffer.as_mut_ptr(), HIGH_BIT + 3);
            println!(
                "{:?}",
                black_box(&buffer).iter().position(|&byte| byte == INK)
            );
        }
        other => panic!("no mode is named {other}"),
    }
}
