//! libc's `syscall`, and the remaining calls that would get around a protection key.

use super::mapping::{self, permit, wrappers};
use super::{files, signals};
use crate::keys;
use crate::ranges::Span;
use crate::report::Violation;
use crate::sys::{self, Outcome, pages};
use core::ffi::{c_int, c_long};

wrappers! {
    fn syscall(number, a, b, c, d, e, f) = dispatch(number, [a, b, c, d, e, f]);
    fn pkey_mprotect(at, length, access, key) = protect_with_key([at, length, access, key]);
    fn pkey_free(key) = free_key(key as c_int);
    fn pkey_set(key, rights) = set_key_rights(key as c_int, rights as u32);
    fn shmat(id, at, flags) = attach([id, at, flags]);
    fn process_vm_readv(process, local, locals, remote, remotes, flags) =
        copy_across(libc::SYS_process_vm_readv, [process, local, locals, remote, remotes, flags]);
    fn process_vm_writev(process, local, locals, remote, remotes, flags) =
        copy_across(libc::SYS_process_vm_writev, [process, local, locals, remote, remotes, flags]);
}

unsafe fn dispatch(number: usize, arguments: [usize; 6]) -> Outcome {
    // The kernel reads 32 bits, and a variadic `int` leaves the rest undefined.
    let number = c_long::from(number as c_int);
    let [a, b, c, d, e, _] = arguments;
    // SAFETY: each arm vets the call that the caller asked for, and then makes it.
    unsafe {
        match number {
            libc::SYS_mmap => mapping::map(arguments),
            libc::SYS_munmap => mapping::unmap(a, b),
            libc::SYS_mremap => mapping::remap([a, b, c, d, e]),
            libc::SYS_mprotect => mapping::protect(a, b, c as c_int),
            libc::SYS_madvise => mapping::advise(a, b, c as c_int),
            libc::SYS_remap_file_pages => {
                permit("remap_file_pages", pages(a, b))?;
                sys::call(number, arguments)
            }
            libc::SYS_pkey_mprotect => protect_with_key([a, b, c, d]),
            libc::SYS_pkey_free => free_key(a as c_int),
            libc::SYS_shmat => attach([a, b, c]),
            libc::SYS_process_vm_readv | libc::SYS_process_vm_writev => {
                copy_across(number, arguments)
            }
            libc::SYS_open | libc::SYS_openat | libc::SYS_openat2 | libc::SYS_creat => {
                files::vet(sys::call(number, arguments)?)
            }
            libc::SYS_sigaltstack => signals::set_alternate_stack(a as _, b),
            _ => sys::call(number, arguments),
        }
    }
}

fn refuse_safe_key(key: c_int, attempt: &'static str) -> Result<(), c_int> {
    if keys::is_safe_key(key) {
        Violation::Other(attempt).report();
        return Err(libc::EPERM);
    }
    Ok(())
}

unsafe fn protect_with_key(arguments: [usize; 4]) -> Outcome {
    let [address, length, _, key] = arguments;
    permit("pkey_mprotect", pages(address, length))?;
    refuse_safe_key(key as c_int, "pkey_mprotect with the key of safe memory")?;
    // SAFETY: the range is the caller's to change.
    unsafe { sys::call(libc::SYS_pkey_mprotect, arguments) }
}

unsafe fn free_key(key: c_int) -> Outcome {
    refuse_safe_key(key, "pkey_free of the key of safe memory")?;
    // SAFETY: the key is the caller's.
    unsafe { sys::call(libc::SYS_pkey_free, [key as usize]) }
}

unsafe fn set_key_rights(key: c_int, rights: u32) -> Outcome {
    refuse_safe_key(key, "pkey_set on the key of safe memory")?;
    if !(0..16).contains(&key) || rights > 0b11 || keys::in_domain() {
        return Err(libc::EINVAL);
    }
    let shift = 2 * key;
    // SAFETY: as with libc's version, the caller has a key and answers for what it guards.
    unsafe { keys::write_rights(keys::read_rights() & !(0b11 << shift) | rights << shift) };
    Ok(0)
}

unsafe fn attach(arguments: [usize; 3]) -> Outcome {
    let [id, address, flags] = arguments;
    // SAFETY: the kernel fills in the status, and nothing safe is replaced.
    unsafe {
        if flags as c_int & libc::SHM_REMAP != 0 {
            let mut status: libc::shmid_ds = core::mem::zeroed();
            let query = [id, libc::IPC_STAT as usize, &raw mut status as usize];
            sys::call(libc::SYS_shmctl, query)?;
            permit(
                "shmat",
                pages(address & !(crate::layout::PAGE - 1), status.shm_segsz),
            )?;
        }
        sys::call(libc::SYS_shmat, arguments)
    }
}

/// The kernel applies the caller's keys to the local side only, even if both are this process.
unsafe fn copy_across(number: c_long, arguments: [usize; 6]) -> Outcome {
    let [process, _, _, remote, count, _] = arguments;
    let writes = number == libc::SYS_process_vm_writev;
    let readable = remote != 0 && count <= libc::UIO_MAXIOV as usize;
    if (writes || keys::closed()) && readable && sys::has_thread(process) {
        for index in 0..count {
            // SAFETY: the caller is about to have the kernel read the same array.
            let part = unsafe { (remote as *const libc::iovec).add(index).read_unaligned() };
            let span = Span::sized(part.iov_base as usize, part.iov_len);
            if writes {
                permit("process_vm_writev", span)?;
            } else if crate::memory::ownership::is_keyed(span) {
                permit("process_vm_readv", span)?;
            }
        }
    }
    // SAFETY: the remote side is another process, or the caller's to use.
    unsafe { sys::call(number, arguments) }
}
