//! `fopencookie`. libc has its seek function update a position in libc's own frame, which is safe
//! memory when confined code called libc. So that function is given a copy in unsafe memory.

use super::next::{self, Functions};
use crate::checks;
use crate::memory::heap::{Heap, UnsafeHeap};
use crate::system::sys;
use core::ffi::{c_char, c_int};
use core::ptr::null_mut;
use libc::FILE;

/// The cookie that libc is given. The stream's lock guards it.
struct Wrapper {
    cookie: usize,
    functions: Functions,
    position: i64,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fopencookie(
    cookie: usize,
    mode: *const c_char,
    functions: Functions,
) -> *mut FILE {
    let wrapper = UnsafeHeap::allocate(size_of::<Wrapper>()).cast::<Wrapper>();
    if wrapper.is_null() {
        sys::set_errno(libc::ENOMEM);
        return null_mut();
    }
    let forwarding = Functions {
        read: functions.read.and(Some(read)),
        write: functions.write.and(Some(write)),
        seek: functions.seek.and(Some(seek)),
        close: Some(close),
    };
    // SAFETY: the block is new, and the caller follows the contract of `fopencookie`.
    unsafe {
        wrapper.write(Wrapper {
            cookie,
            functions,
            position: 0,
        });
        let stream = next::fopencookie()(wrapper as usize, mode, forwarding);
        if stream.is_null() {
            UnsafeHeap::free(wrapper.cast());
        }
        stream
    }
}

unsafe extern "C" fn read(wrapper: usize, buffer: usize, size: usize) -> isize {
    // SAFETY: libc passes the wrapper, and arguments that are meant for the program's function.
    unsafe {
        let Wrapper {
            cookie, functions, ..
        } = *(wrapper as *const Wrapper);
        functions.read.map_or(-1, |read| read(cookie, buffer, size))
    }
}

unsafe extern "C" fn write(wrapper: usize, buffer: usize, size: usize) -> isize {
    // SAFETY: as for `read`.
    unsafe {
        let Wrapper {
            cookie, functions, ..
        } = *(wrapper as *const Wrapper);
        functions
            .write
            .map_or(0, |write| write(cookie, buffer, size))
    }
}

unsafe extern "C" fn seek(wrapper: usize, position: *mut i64, whence: c_int) -> c_int {
    // The address comes from the `FILE`, which a bug can overwrite.
    checks::check(wrapper, size_of::<Wrapper>(), None);
    // SAFETY: as for `read`, and untrusted code may write the wrapper.
    unsafe {
        let Wrapper {
            cookie, functions, ..
        } = *(wrapper as *const Wrapper);
        let copy = &raw mut (*(wrapper as *mut Wrapper)).position;
        *copy = *position;
        let result = functions.seek.map_or(-1, |seek| seek(cookie, copy, whence));
        *position = *copy;
        result
    }
}

unsafe extern "C" fn close(wrapper: usize) -> c_int {
    // SAFETY: as for `read`. libc does not use the wrapper again, and the hook for `free` vets it.
    unsafe {
        let Wrapper {
            cookie, functions, ..
        } = *(wrapper as *const Wrapper);
        libc::free(wrapper as _);
        functions.close.map_or(0, |close| close(cookie))
    }
}
