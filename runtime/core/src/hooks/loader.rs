//! Vets the libraries that `dlopen` and `dlmopen` bring in.
//!
//! The loader takes a run path, and the meaning of `RTLD_NEXT`, from whichever object it will return
//! to. Where that matters it must be reached by a jump, and a new library is vetted at the next call
//! of one of these functions, which is before the program can have the address of anything in it.

use super::{libraries, next, symbols};
use crate::memory::heap;
use crate::system::executable::IMAGE;
use crate::system::keys;
use core::arch::naked_asm;
use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

static HAS_JUMPED: AtomicBool = AtomicBool::new(false);

/// Defines functions that jump to the address that `choose(a, b, c, return_address)` gives.
macro_rules! jumping {
    ($($name:ident = $choose:ident;)*) => {$(
        // SAFETY: the arguments and the stack are passed on as they came.
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            naked_asm!(
                ".cfi_startproc",
                "mov rcx, [rsp]",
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
                choose = sym $choose,
            )
        }
    )*};
}

jumping! {
    dlopen = choose_open;
    dlmopen = choose_open_in;
    dlsym = choose_lookup;
}

/// Prepares for a new library, and returns whether the loader must see the real caller.
unsafe fn needs_jump(path: *const c_char, caller: usize) -> bool {
    // SAFETY: the caller passes null or a C string.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) }.to_bytes());
    let is_literal = path.is_some_and(|path| path.contains(&b'/') && !path.contains(&b'$'));
    heap::follow_limit();
    symbols::redirect();
    if is_literal || IMAGE.contains(caller) {
        return false;
    }
    libraries::vet_new();
    let _access = keys::open();
    HAS_JUMPED.store(true, Relaxed);
    true
}

unsafe extern "C" fn choose_open(path: *const c_char, _: usize, _: usize, caller: usize) -> usize {
    unsafe extern "C" fn open(path: *const c_char, flags: c_int) -> *mut c_void {
        // SAFETY: the caller follows the contract of `dlopen`.
        vetted(unsafe { next::dlopen()(path, flags) })
    }
    // SAFETY: as above.
    match unsafe { needs_jump(path, caller) } {
        true => next::dlopen() as usize,
        false => open as *const () as usize,
    }
}

unsafe extern "C" fn choose_open_in(
    _: usize,
    path: *const c_char,
    _: usize,
    caller: usize,
) -> usize {
    unsafe extern "C" fn open(namespace: c_long, path: *const c_char, flags: c_int) -> *mut c_void {
        // SAFETY: the caller follows the contract of `dlmopen`.
        vetted(unsafe { next::dlmopen()(namespace, path, flags) })
    }
    // SAFETY: as above.
    match unsafe { needs_jump(path, caller) } {
        true => next::dlmopen() as usize,
        false => open as *const () as usize,
    }
}

fn vetted(handle: *mut c_void) -> *mut c_void {
    if !handle.is_null() {
        libraries::vet_new();
    }
    handle
}

/// The runtime's first lookup comes at start-up, before libc's symbols lead back here.
extern "C" fn choose_lookup() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let _access = keys::open();
    if HAS_JUMPED.load(Relaxed) && !keys::in_domain() {
        libraries::vet_new();
    }
    if NEXT.load(Relaxed) == 0 {
        let (name, first_version) = (c"dlsym".as_ptr(), c"GLIBC_2.2.5".as_ptr());
        // SAFETY: both are C strings.
        let found = unsafe { libc::dlvsym(libc::RTLD_NEXT, name, first_version) };
        NEXT.store(found as usize, Relaxed);
    }
    NEXT.load(Relaxed)
}
