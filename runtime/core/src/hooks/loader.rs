//! Scans the libraries that `dlopen` brings in.

use super::next;
use crate::foreign::scan;
use crate::memory::image::IMAGE;
use core::arch::naked_asm;
use core::ffi::{CStr, c_char, c_int, c_void};

type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

/// The loader searches the run path of whichever object it will return to. Where that matters, it
/// must be reached by a jump, and the library is scanned when the next one is opened.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void {
    naked_asm!(
        ".cfi_startproc",
        "mov rdx, [rsp]",
        ".irp register, rdi, rsi, rdx",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "call {choose}",
        ".irp register, rdx, rsi, rdi",
        "pop \\register",
        ".cfi_adjust_cfa_offset -8",
        ".endr",
        "jmp rax",
        ".cfi_endproc",
        choose = sym choose,
    )
}

unsafe extern "C" fn choose(path: *const c_char, _: c_int, caller: usize) -> Open {
    // SAFETY: the caller passes null or a C string.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) }.to_bytes());
    let is_literal = path.is_some_and(|path| path.contains(&b'/') && !path.contains(&b'$'));
    if is_literal || IMAGE.contains(caller) {
        return open_and_scan;
    }
    scan::new_libraries();
    next::dlopen()
}

unsafe extern "C" fn open_and_scan(path: *const c_char, flags: c_int) -> *mut c_void {
    // SAFETY: the caller follows the contract of `dlopen`.
    let handle = unsafe { next::dlopen()(path, flags) };
    if !handle.is_null() {
        scan::new_libraries();
    }
    handle
}
