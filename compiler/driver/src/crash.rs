//! Turns a crash inside LLVM or the passes into a message. rustc reports its own panics.

use std::ffi::c_int;
use std::{mem, ptr};

const CRASHES: [(c_int, &str); 6] = [
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGTRAP, "SIGTRAP"),
];
/// The status with which rustc ends after an internal error.
const INTERNAL_ERROR: c_int = 101;

pub fn explain_crashes() {
    // SAFETY: all zeros is a valid action, and the handler makes only async-signal-safe calls.
    unsafe {
        let action = libc::sigaction {
            sa_sigaction: explain as *const () as usize,
            // A thread that has overflowed its stack has the signal stack that std gave it.
            sa_flags: libc::SA_ONSTACK,
            ..mem::zeroed()
        };
        for (signal, _) in CRASHES {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

extern "C" fn explain(signal: c_int) {
    let name = CRASHES
        .iter()
        .find(|it| it.0 == signal)
        .map_or("", |it| it.1);
    let advice = ", so nothing was built\n\
        note: if the same crate builds with stock Rust, this is a bug in Stockade; please report it\n\
        note: if the compiler ran out of stack, RUST_MIN_STACK=67108864 gives it more\n";
    for part in [
        "error: stockade: internal error: the compiler crashed with ",
        name,
        advice,
    ] {
        // SAFETY: the kernel reads the text.
        unsafe { libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len()) };
    }
    // SAFETY: always sound.
    unsafe { libc::_exit(INTERNAL_ERROR) }
}
