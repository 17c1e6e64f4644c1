//! Tells the `stockade` crate why a guest ended, on either back end.

use crate::gates::keyless;
use crate::memory::ownership::protected;
use crate::system::ranges::Span;
use core::arch::asm;
use core::cell::Cell;
use core::fmt;
use stockade_abi::fault::FaultKind;
use stockade_abi::fault::Report;
use stockade_abi::symbol;

/// In a guest, the address of its report.
#[thread_local]
pub static REPORT: Cell<usize> = Cell::new(0);

#[unsafe(export_name = symbol!(domain_report_to))]
extern "C" fn domain_report_to(report: usize) {
    keyless::silence();
    REPORT.set(report);
}

/// Keeps the first cause.
///
/// # Safety
/// `at` must be aligned, and writable for the size of a report.
pub unsafe fn write(at: usize, kind: FaultKind, address: usize, detail: fmt::Arguments) {
    // SAFETY: the caller's promise, and any bits are valid.
    unsafe { &*(at as *const Report) }.record(kind, address, detail);
}

/// Ends the guest that is running, through the handler of its back end. Returns if there is none.
pub fn end_guest(kind: FaultKind, detail: fmt::Arguments) {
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
