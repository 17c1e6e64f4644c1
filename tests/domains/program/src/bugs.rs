//! The bugs, which run in a domain and, as the control, outside one.

use crate::c;
use std::hint::black_box;

fn recurse(depth: usize) -> usize {
    let frame = black_box([depth; 32]);
    if black_box(true) {
        recurse(depth + 1) + frame[1]
    } else {
        0
    }
}

/// C sees each frame, so the toolchain keeps them on its second stack.
fn recurse_with_unsafe_frames() -> usize {
    let mut frame = [0_u8; 4096];
    c::poke(frame.as_mut_ptr() as usize);
    if black_box(true) {
        recurse_with_unsafe_frames() + usize::from(frame[0])
    } else {
        0
    }
}

pub fn commit(bug: &str, address: usize) {
    let page = (address & !4095) as *mut libc::c_void;
    match bug {
        "c-write" => c::poke(address),
        // SAFETY: none. This is the bug.
        "rust-write" => unsafe { (address as *mut u8).write_volatile(b'X') },
        // SAFETY: none. This is the bug.
        "kernel-write" => drop(unsafe { libc::getrandom(address as _, 8, 0) }),
        // SAFETY: none. This is the bug.
        "discard-page" => drop(unsafe { libc::madvise(page, 4096, libc::MADV_DONTNEED) }),
        "null-read" => drop(c::peek(0)),
        "abort" => std::process::abort(),
        "assertion" => c::insist(0),
        "canary" => c::smash_canary(40),
        "c-overflow" => drop(c::recurse(0)),
        "rust-overflow" => drop(black_box(recurse(0))),
        "unsafe-overflow" => drop(black_box(recurse_with_unsafe_frames())),
        "trap" => c::trap(),
        "panic" => panic!("bad input"),
        // SAFETY: always sound.
        "exit" => unsafe { libc::_exit(3) },
        "none" => {}
        _ => unreachable!("{bug}"),
    }
}
