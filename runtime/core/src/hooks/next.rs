//! The definitions that the hooks hide: libc's, or those of a preloaded library.

use crate::system::print::fatal;
use crate::system::sealed::{Startup, sealed};
use core::ffi::{CStr, c_char, c_int, c_void};
use libc::{FILE, pthread_attr_t, pthread_t, ucontext_t};

pub type StartRoutine = unsafe extern "C" fn(usize) -> usize;
/// The functions with fewer parameters ignore the other registers.
pub type SetIds = unsafe extern "C" fn(usize, usize, usize) -> usize;

type Transfer = unsafe extern "C" fn(usize, usize, usize) -> isize;
type Seek = unsafe extern "C" fn(usize, *mut i64, c_int) -> c_int;

/// `cookie_io_functions_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Functions {
    pub read: Option<Transfer>,
    pub write: Option<Transfer>,
    pub seek: Option<Seek>,
    pub close: Option<unsafe extern "C" fn(usize) -> c_int>,
}

fn find(name: &CStr) -> usize {
    // SAFETY: the name is a C string.
    unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) as usize }
}

macro_rules! next {
    ($($function:ident, $slot:ident: $type:ty;)*) => {
        sealed! {
            static PKEY_SET: usize = 0;
            $(static $slot: usize = 0;)*
        }

        $(pub fn $function() -> $type {
            const NAME: &str = concat!(stringify!($function), "\0");
            // Only code that runs before the runtime's start finds the slot empty.
            let address = match *$slot {
                0 => find(CStr::from_bytes_until_nul(NAME.as_bytes()).unwrap_or_default()),
                known => known,
            };
            if address == 0 {
                fatal!("the C library has no {}", stringify!($function));
            }
            // SAFETY: this is the function's type in libc.
            unsafe { core::mem::transmute::<usize, $type>(address) }
        })*

        /// `dlsym` may allocate and take locks, which a hook in a signal handler must not.
        pub fn resolve(startup: &Startup) {
            $($slot.set($function() as usize, startup);)*
            PKEY_SET.set(find(c"pkey_set"), startup);
        }
    };
}

/// The address of libc's `pkey_set`, or 0 if it is too old to have one.
pub fn pkey_set() -> usize {
    *PKEY_SET
}

next! {
    pthread_create, PTHREAD_CREATE:
        unsafe extern "C" fn(*mut pthread_t, *const pthread_attr_t, StartRoutine, usize) -> c_int;
    pthread_getattr_np, PTHREAD_GETATTR:
        unsafe extern "C" fn(pthread_t, *mut pthread_attr_t) -> c_int;
    pthread_setname_np, PTHREAD_SETNAME: unsafe extern "C" fn(pthread_t, *const c_char) -> c_int;
    siglongjmp, SIGLONGJMP: unsafe extern "C" fn(*const c_void, c_int) -> !;
    __longjmp_chk, LONGJMP_CHK: unsafe extern "C" fn(*const c_void, c_int) -> !;
    setcontext, SETCONTEXT: unsafe extern "C" fn(*const ucontext_t) -> c_int;
    swapcontext, SWAPCONTEXT: unsafe extern "C" fn(*mut ucontext_t, *const ucontext_t) -> c_int;
    abort, ABORT: unsafe extern "C" fn() -> !;
    __stack_chk_fail, STACK_CHECK_FAIL: unsafe extern "C" fn() -> !;
    __assert_fail, ASSERT_FAIL:
        unsafe extern "C" fn(*const c_char, *const c_char, u32, *const c_char) -> !;
    __cxa_thread_atexit_impl, THREAD_AT_EXIT: unsafe extern "C" fn(usize, usize, usize) -> c_int;
    setuid, SETUID: SetIds;
    setgid, SETGID: SetIds;
    seteuid, SETEUID: SetIds;
    setegid, SETEGID: SetIds;
    setreuid, SETREUID: SetIds;
    setregid, SETREGID: SetIds;
    setresuid, SETRESUID: SetIds;
    setresgid, SETRESGID: SetIds;
    setgroups, SETGROUPS: SetIds;
    dlopen, DLOPEN: unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;
    dlmopen, DLMOPEN: unsafe extern "C" fn(libc::Lmid_t, *const c_char, c_int) -> *mut c_void;
    open64, OPEN: unsafe extern "C" fn(*const c_char, c_int, ...) -> c_int;
    openat64, OPENAT: unsafe extern "C" fn(c_int, *const c_char, c_int, ...) -> c_int;
    fopen64, FOPEN: unsafe extern "C" fn(*const c_char, *const c_char) -> *mut FILE;
    fopencookie, FOPENCOOKIE: unsafe extern "C" fn(usize, *const c_char, Functions) -> *mut FILE;
    freopen64, FREOPEN: unsafe extern "C" fn(*const c_char, *const c_char, *mut FILE) -> *mut FILE;
}
