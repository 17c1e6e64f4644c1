//! The calls that limit the stack, or make the kernel count the address space.

use super::locking;
use super::mapping::wrappers;
use crate::memory::heap;
use crate::system::sys::{self, Outcome};
use crate::threads;
use core::ffi::c_int;

wrappers! {
    fn setrlimit(resource, new) = exchange([0, resource, new, 0]);
    fn setrlimit64(resource, new) = exchange([0, resource, new, 0]);
    fn prlimit(process, resource, new, old) = exchange([process, resource, new, old]);
    fn prlimit64(process, resource, new, old) = exchange([process, resource, new, old]);
}

/// The arguments are those of `prlimit64`.
pub unsafe fn exchange(arguments: [usize; 4]) -> Outcome {
    let [_, resource, new, _] = arguments;
    // SAFETY: the caller follows the contract of the call.
    unsafe { sys::call(libc::SYS_prlimit64, arguments) }?;
    match resource as u32 {
        _ if new == 0 => {}
        libc::RLIMIT_AS => _ = heap::follow_limit(),
        libc::RLIMIT_STACK => threads::follow_stack_limit(),
        _ => {}
    }
    Ok(0)
}

#[unsafe(no_mangle)]
extern "C" fn mlockall(flags: c_int) -> c_int {
    sys::to_libc(locking::lock_all(flags)) as c_int
}

#[unsafe(no_mangle)]
extern "C" fn munlockall() -> c_int {
    sys::to_libc(locking::unlock_all()) as c_int
}
