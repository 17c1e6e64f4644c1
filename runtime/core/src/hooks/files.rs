//! Keeps foreign code from opening `/proc/self/mem`, through which the kernel ignores keys and page
//! permissions. The open file is examined, since a path has endless spellings.

use super::next;
use crate::memory::space::on_safe_stack;
use crate::system::report::Violation;
use crate::system::sys::{self, Outcome};
use core::ffi::{c_char, c_int};
use libc::FILE;

/// The process or thread whose memory the file is, if it is such a file.
fn memory_owner(file: usize) -> Option<usize> {
    // SAFETY: all zeros is a valid status, and the kernel fills it in.
    let on_procfs = unsafe {
        let mut status: libc::statfs = core::mem::zeroed();
        sys::call(libc::SYS_fstatfs, [file, &raw mut status as usize]).ok()?;
        status.f_type == libc::PROC_SUPER_MAGIC
    };
    if !on_procfs {
        return None;
    }
    let mut link = *b"/proc/thread-self/fd/\0\0\0\0\0\0\0\0\0\0\0";
    let digits = (0..=file.checked_ilog10().unwrap_or(0)).rev();
    for (byte, power) in link.iter_mut().filter(|byte| **byte == 0).zip(digits) {
        *byte = b'0' + (file / 10usize.pow(power) % 10) as u8;
    }
    let mut path = [0u8; 256];
    let arguments = [
        link.as_ptr() as usize,
        path.as_mut_ptr() as usize,
        path.len(),
    ];
    // SAFETY: the link is a C string, and the length is the buffer's.
    let length = unsafe { sys::call(libc::SYS_readlink, arguments) }.ok()?;
    let folder = path[..length].strip_suffix(b"/mem")?;
    let id = folder.rsplit(|&byte| byte == b'/').next()?;
    core::str::from_utf8(id).ok()?.parse().ok()
}

/// std opens files through the same names, but from the safe stack.
fn is_refused(file: usize) -> bool {
    let refused = !on_safe_stack() && memory_owner(file).is_some_and(sys::has_thread);
    if refused {
        Violation::Other("foreign code opened /proc/self/mem").report();
    }
    refused
}

pub fn vet(file: usize) -> Outcome {
    if is_refused(file) {
        // SAFETY: nobody has seen the descriptor.
        let _ = unsafe { sys::call(libc::SYS_close, [file]) };
        return Err(libc::EACCES);
    }
    Ok(file)
}

fn vet_descriptor(file: c_int) -> c_int {
    usize::try_from(file).map_or(file, |file| sys::to_libc(vet(file)) as c_int)
}

unsafe fn vet_stream(stream: *mut FILE) -> *mut FILE {
    // SAFETY: the stream was just opened, and nobody has seen it.
    unsafe {
        if stream.is_null() || !is_refused(libc::fileno(stream) as usize) {
            return stream;
        }
        libc::fclose(stream);
    }
    sys::set_errno(libc::EACCES);
    core::ptr::null_mut()
}

macro_rules! aliases {
    ($([$($name:ident),*] $parameters:tt -> $result:ty = $body:expr;)*) => {$($(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name $parameters -> $result {
            // SAFETY: the caller follows the contract of the libc function.
            unsafe { $body }
        }
    )*)*};
}

type Text = *const c_char;
const CREATE: c_int = libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC;

aliases! {
    [open, open64] (path: Text, flags: c_int, mode: c_int) -> c_int =
        vet_descriptor(next::open64()(path, flags, mode));
    [openat, openat64] (at: c_int, path: Text, flags: c_int, mode: c_int) -> c_int =
        vet_descriptor(next::openat64()(at, path, flags, mode));
    // What _FORTIFY_SOURCE turns a call without a mode into.
    [__open_2, __open64_2] (path: Text, flags: c_int) -> c_int = open(path, flags, 0);
    [__openat_2, __openat64_2] (at: c_int, path: Text, flags: c_int) -> c_int =
        openat(at, path, flags, 0);
    [creat, creat64] (path: Text, mode: c_int) -> c_int = open(path, CREATE, mode);
    [fopen, fopen64] (path: Text, mode: Text) -> *mut FILE = vet_stream(next::fopen64()(path, mode));
    [freopen, freopen64] (path: Text, mode: Text, stream: *mut FILE) -> *mut FILE =
        vet_stream(next::freopen64()(path, mode, stream));
}
