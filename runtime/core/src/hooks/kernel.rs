//! libc's `syscall`, inline system calls, and the remaining calls that would get around a protection
//! key or a check.

use super::mapping::{self, permit, wrappers};
use crate::checks::receive;
use crate::memory::space;
use crate::system::keys;
use crate::system::policy::POLICY;
use crate::system::ranges::Span;
use crate::system::report::{Protected, Violation};
use crate::system::sys::{self, Outcome, pages};
use core::ffi::{c_int, c_long};
use stockade_abi::symbol;

wrappers! {
    fn syscall(number, a, b, c, d, e, f) = dispatch(number, [a, b, c, d, e, f]);
    fn pkey_mprotect(at, length, access, key) = protect_with_key([at, length, access, key]);
    fn pkey_free(key) = free_key(key as c_int);
    fn shmdt(at) = dispatch(libc::SYS_shmdt as usize, [at, 0, 0, 0, 0, 0]);
    fn shmat(id, at, flags) = attach([id, at, flags]);
    fn process_vm_readv(process, local, locals, remote, remotes, flags) =
        copy_across(libc::SYS_process_vm_readv, [process, local, locals, remote, remotes, flags]);
    fn process_vm_writev(process, local, locals, remote, remotes, flags) =
        copy_across(libc::SYS_process_vm_writev, [process, local, locals, remote, remotes, flags]);
}

#[cfg(not(feature = "library"))]
wrappers! {
    fn pkey_set(key, rights) = set_key_rights(key as c_int, rights as u32);
}

const ARCH_SET_GS: c_int = 0x1001;
const UFFDIO_REGISTER: u32 = 0xc020_aa00;
const UFFDIO_MOVE: u32 = 0xc028_aa05;

/// What the passes call in place of a `syscall` instruction. An error is its negated number.
#[unsafe(export_name = symbol!(raw_syscall))]
unsafe extern "C" fn raw_syscall(
    number: usize,
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> isize {
    // SAFETY: the caller follows the contract of the system call.
    match unsafe { dispatch(number, [a, b, c, d, e, f]) } {
        Ok(result) => result as isize,
        Err(error) => -(error as isize),
    }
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
            libc::SYS_process_madvise => advise_process([a, b, c, d, e]),
            libc::SYS_pkey_mprotect => protect_with_key([a, b, c, d]),
            libc::SYS_pkey_free => free_key(a as c_int),
            libc::SYS_shmat => attach([a, b, c]),
            libc::SYS_process_vm_readv | libc::SYS_process_vm_writev => {
                copy_across(number, arguments)
            }
            libc::SYS_recvmmsg => receive::many(b as _, c as u32, e as _, None, &|headers| {
                sys::call(number, [a, headers as usize, c, d, e])
            }),
            _ => {
                vet(number, arguments)?;
                change_process(number, arguments)
            }
        }
    }
}

/// The process of a library is its host's.
#[cfg(feature = "library")]
use sys::call as change_process;

#[cfg(not(feature = "library"))]
unsafe fn change_process(number: c_long, arguments: [usize; 6]) -> Outcome {
    use super::{files, limits, locking, signals};
    let [a, b, c, d, ..] = arguments;
    // SAFETY: as in `dispatch`.
    unsafe {
        match number {
            libc::SYS_open | libc::SYS_openat | libc::SYS_openat2 | libc::SYS_creat => {
                files::vet(sys::call(number, arguments)?)
            }
            libc::SYS_sigaltstack => signals::set_alternate_stack(a as _, b),
            libc::SYS_setrlimit => limits::exchange([0, a, b, 0]),
            libc::SYS_prlimit64 => limits::exchange([a, b, c, d]),
            libc::SYS_mlockall => locking::lock_all(a as c_int),
            libc::SYS_munlockall => locking::unlock_all(),
            libc::SYS_rt_sigaction => set_action([a, b, c, d]),
            _ => sys::call(number, arguments),
        }
    }
}

/// The calls that need no more than permission. Most give the kernel memory to change later.
unsafe fn vet(number: c_long, [a, b, c, ..]: [usize; 6]) -> Result<(), c_int> {
    // SAFETY: the caller is about to have the kernel read the same request.
    let request = |word| unsafe { (c as *const usize).add(word).read_unaligned() };
    match number {
        libc::SYS_remap_file_pages => permit("remap_file_pages", pages(a, b)),
        libc::SYS_mseal => permit("mseal", pages(a, b)),
        libc::SYS_set_tid_address => permit("set_tid_address", Span::sized(a, size_of::<c_int>())),
        libc::SYS_rseq => permit("rseq", Span::sized(a, b as u32 as usize)),
        // Whoever serves the faults of a range chooses its contents, and a move empties its source.
        libc::SYS_ioctl if b as u32 == UFFDIO_REGISTER && c != 0 => {
            permit("UFFDIO_REGISTER", pages(request(0), request(1)))
        }
        libc::SYS_ioctl if b as u32 == UFFDIO_MOVE && c != 0 => {
            permit("UFFDIO_MOVE", pages(request(1), request(2)))
        }
        // `SHM_REMAP` can put a segment in the region, and the kernel could put safe memory in the
        // hole that it would leave.
        libc::SYS_shmdt if space::in_region(a) => {
            let violation = Violation::Call {
                function: "shmdt",
                address: a,
                length: crate::system::layout::PAGE,
                hit: Protected::Region,
            };
            violation.report();
            Err(libc::EPERM)
        }
        libc::SYS_arch_prctl if a as c_int == ARCH_SET_GS && POLICY.segue => {
            Violation::Other("arch_prctl on %gs, which confines writes").report();
            Err(libc::EPERM)
        }
        _ => Ok(()),
    }
}

/// `process_madvise`, which takes any advice if the process is the caller's own.
unsafe fn advise_process(arguments: [usize; 5]) -> Outcome {
    const FOR_ANY_PROCESS: [c_int; 4] = [
        libc::MADV_COLD,
        libc::MADV_PAGEOUT,
        libc::MADV_WILLNEED,
        libc::MADV_COLLAPSE,
    ];
    let [process, ranges, count, advice, flags] = arguments;
    let is_readable = ranges != 0 && count <= libc::UIO_MAXIOV as usize;
    // SAFETY: that advice changes no contents, and the hook for `madvise` vets all other. The kernel
    // would have read the same array.
    unsafe {
        if FOR_ANY_PROCESS.contains(&(advice as c_int)) || !is_readable {
            return sys::call(libc::SYS_process_madvise, arguments);
        }
        // With no ranges, this fails unless the process is this one and the kernel takes the advice.
        sys::call(
            libc::SYS_process_madvise,
            [process, ranges, 0, advice, flags],
        )?;
        let mut advised = 0;
        for index in 0..count {
            let range = (ranges as *const libc::iovec).add(index).read_unaligned();
            match mapping::advise(range.iov_base as usize, range.iov_len, advice as c_int) {
                Ok(_) => advised += range.iov_len,
                Err(error) if advised == 0 => return Err(error),
                Err(_) => break,
            }
        }
        Ok(advised)
    }
}

/// The kernel's form of `struct sigaction`.
#[repr(C)]
struct KernelAction {
    handler: usize,
    flags: u64,
    restorer: Option<extern "C" fn()>,
    mask: u64,
}

/// `rt_sigaction`, by way of the hook for `sigaction`, which keeps the runtime's handlers in place.
unsafe fn set_action(arguments: [usize; 4]) -> Outcome {
    /// libc keeps these for its threads, and refuses them in `sigaction`.
    const RESERVED: [c_int; 2] = [32, 33];
    let [signal, new, old, mask_size] = arguments;
    // SAFETY: the caller passes null or valid pointers, and vouches for the handler. All zeros is the
    // default action, and libc's mask starts with the kernel's.
    unsafe {
        if mask_size != size_of::<u64>() || RESERVED.contains(&(signal as c_int)) {
            return sys::call(libc::SYS_rt_sigaction, arguments);
        }
        let mut previous: libc::sigaction = core::mem::zeroed();
        let wanted = (new != 0).then(|| {
            let given = (new as *const KernelAction).read_unaligned();
            let mut action = previous;
            action.sa_sigaction = given.handler;
            action.sa_flags = given.flags as c_int;
            action.sa_restorer = given.restorer;
            (&raw mut action.sa_mask).cast::<u64>().write(given.mask);
            action
        });
        let wanted = wanted.as_ref().map_or(core::ptr::null(), |action| action);
        let errno = libc::__errno_location();
        let kept = *errno;
        let status = libc::sigaction(signal as c_int, wanted, &mut previous);
        let error = errno.replace(kept);
        if status != 0 {
            return Err(error);
        }
        if old != 0 {
            (old as *mut KernelAction).write_unaligned(KernelAction {
                handler: previous.sa_sigaction,
                flags: u64::from(previous.sa_flags as u32),
                restorer: previous.sa_restorer,
                mask: (&raw const previous.sa_mask).cast::<u64>().read(),
            });
        }
        Ok(0)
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
                pages(
                    address & !(crate::system::layout::PAGE - 1),
                    status.shm_segsz,
                ),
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
