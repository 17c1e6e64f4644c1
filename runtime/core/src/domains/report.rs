//! Tells the `stockade` crate why a guest ended, on either back end.

use crate::gates::keyless;
use crate::memory::ownership::protected;
use crate::system::guest::Kind;
use crate::system::ranges::Span;
use core::arch::asm;
use core::cell::Cell;
use core::fmt::{self, Write};

#[repr(C)]
struct Report {
    kind: u32,
    length: u32,
    address: usize,
    text: [u8; 496],
}

struct Text<'a>(&'a mut [u8]);

impl Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let length = text.len().min(self.0.len());
        let filled = self.0.split_off_mut(..length).ok_or(fmt::Error)?;
        filled.copy_from_slice(&text.as_bytes()[..length]);
        Ok(())
    }
}

/// In a guest, the address of its report.
#[thread_local]
pub static REPORT: Cell<usize> = Cell::new(0);

#[unsafe(no_mangle)]
extern "C" fn __stockade_report_to(report: usize) {
    keyless::silence();
    REPORT.set(report);
}

/// Keeps the first cause.
///
/// # Safety
/// `at` must be aligned, and writable for the size of a report.
pub unsafe fn write(at: usize, kind: Kind, address: usize, detail: fmt::Arguments) {
    // SAFETY: the caller's promise, and any bits are valid.
    let report = unsafe { &mut *(at as *mut Report) };
    if report.kind == 0 {
        (report.kind, report.address) = (kind as u32, address);
        let mut text = Text(&mut report.text);
        let _ = text.write_fmt(detail);
        let unused = text.0.len();
        report.length = (report.text.len() - unused) as u32;
    }
}

/// Ends the guest that is running, through the handler of its back end. Returns if there is none.
pub fn end_guest(kind: Kind, detail: fmt::Arguments) {
    let at = REPORT.get();
    let is_valid = || protected(Span::sized(at, size_of::<Report>())).is_none();
    if at != 0 && at.is_multiple_of(align_of::<Report>()) && is_valid() {
        // SAFETY: untrusted code may write there.
        unsafe {
            write(at, kind, 0, detail);
            asm!("ud2", options(noreturn));
        }
    }
}
