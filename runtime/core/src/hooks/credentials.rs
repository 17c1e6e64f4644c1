//! `setuid` and its family. libc has every other thread repeat the call in a signal handler, which
//! has no key and reads the arguments from the caller's stack. So they must not be in safe memory.

use super::next::{self, SetIds};
use crate::gates;
use crate::memory::heap::{Heap, UnsafeHeap};
use crate::system::{keys, sys};

/// The kernel refuses more without reading them.
const MAX_GROUPS: usize = 65536;

unsafe fn call(function: SetIds, a: usize, b: usize, c: usize) -> usize {
    // SAFETY: the caller follows the contract of the function.
    unsafe {
        match keys::available() {
            true => gates::call_foreign(a, b, c, function as usize),
            false => function(a, b, c),
        }
    }
}

macro_rules! setters {
    ($($name:ident),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(a: usize, b: usize, c: usize) -> usize {
            // SAFETY: the arguments are numbers.
            unsafe { call(next::$name(), a, b, c) }
        }
    )*};
}

setters!(
    setuid, setgid, seteuid, setegid, setreuid, setregid, setresuid, setresgid
);

#[unsafe(no_mangle)]
unsafe extern "C" fn setgroups(count: usize, groups: *const libc::gid_t) -> usize {
    // SAFETY: the caller passes `count` groups, and the copy has room for as many.
    unsafe {
        if groups.is_null() || count > MAX_GROUPS {
            return call(next::setgroups(), count, 0, 0);
        }
        let copy = UnsafeHeap::allocate(count * size_of::<libc::gid_t>());
        if copy.is_null() {
            return sys::to_libc(Err(libc::ENOMEM)) as usize;
        }
        groups.copy_to_nonoverlapping(copy.cast(), count);
        let result = call(next::setgroups(), count, copy as usize, 0);
        UnsafeHeap::free(copy);
        result
    }
}
