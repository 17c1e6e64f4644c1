//! Prints messages and ends the process. Nothing here allocates or takes a lock.

use super::sys;
use core::ffi::{CStr, c_char};
use core::fmt::{self, Write};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// # Safety
/// `text` must be null or a C string that lives for `'a`.
pub unsafe fn c_text<'a>(text: *const c_char) -> Option<&'a str> {
    // SAFETY: the caller's promise.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?;
    Some(text.to_bytes().utf8_chunks().next()?.valid())
}

/// An identity for [`is_new`].
pub fn hash(text: &str, number: usize) -> usize {
    let mix = |hash: usize, byte: u8| (hash ^ usize::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().chain(number.to_le_bytes()).fold(1, mix).max(1)
}

/// Whether `identity`, which is not 0, is seen for the first time. When the table is full,
/// everything that is not in it is new.
pub fn is_new(identity: usize) -> bool {
    static SEEN: [AtomicUsize; 4093] = [const { AtomicUsize::new(0) }; _];
    let (before, after) = SEEN.split_at(identity % SEEN.len());
    for slot in after.iter().chain(before) {
        match slot.compare_exchange(0, identity, Relaxed, Relaxed) {
            Ok(_) => break,
            Err(seen) if seen == identity => return false,
            Err(_) => {}
        }
    }
    true
}

pub fn abort() -> ! {
    // SAFETY: always sound.
    unsafe { libc::abort() }
}

/// Ends a process that cannot run under its policy, without running any of its code.
pub fn refuse_to_run() -> ! {
    // SAFETY: always sound.
    unsafe { libc::_exit(1) }
}

/// Prints a line with one system call, so that threads do not mix theirs.
pub fn print(text: fmt::Arguments) {
    struct Line([u8; 1024], usize);

    impl Write for Line {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for part in text.as_bytes().chunks(self.0.len()) {
                if self.1 + part.len() > self.0.len() {
                    sys::write_stderr(&self.0[..core::mem::take(&mut self.1)]);
                }
                self.0[self.1..][..part.len()].copy_from_slice(part);
                self.1 += part.len();
            }
            Ok(())
        }
    }

    let mut line = Line([0; _], 0);
    let _ = writeln!(line, "{text}");
    sys::write_stderr(&line.0[..line.1]);
}

macro_rules! say {
    ($($text:tt)*) => {
        $crate::system::print::print(format_args!("stockade: {}", format_args!($($text)*)))
    };
}

/// A failure of the runtime or the system, as opposed to a bug in the program.
macro_rules! fatal {
    ($($text:tt)*) => {{
        $crate::system::print::say!("error: {}", format_args!($($text)*));
        $crate::system::print::abort()
    }};
}
pub(crate) use {fatal, say};
