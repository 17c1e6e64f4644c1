//! A guest's system calls, all of which the kernel hands to us.
//!
//! A guest may use its own memory and descriptors, and the files that it can name. What would
//! outlast it or reach the host, such as a thread or a signal handler, is for a helper process.

#![allow(non_upper_case_globals)]

use super::frame::Frame;
use super::instance::Instance;
use super::switch::call_with_rights;
use crate::memory::protection;
use crate::memory::space::Space;
use crate::system::layout::PAGE;
use crate::system::lock::lock;
use crate::system::ranges::Span;
use crate::system::sys::{self, Outcome, READ_WRITE, pages};
use core::ffi::{c_int, c_long};
use libc::*;
use stockade_abi::fault::FaultKind;

/// What the first argument is.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Nothing,
    File,
    Folder,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    /// Making the call twice would do no harm.
    Invisible,
    Visible,
    Opens,
}

fn describe(number: c_long, arguments: &[usize; 6]) -> Option<(Subject, Effect)> {
    use {Effect::*, Subject::*};
    Some(match number {
        // A new signal mask lasts only until our handler returns.
        SYS_access
        | SYS_clock_getres
        | SYS_clock_gettime
        | SYS_clock_nanosleep
        | SYS_futex
        | SYS_getcpu
        | SYS_getcwd
        | SYS_getegid
        | SYS_geteuid
        | SYS_getgid
        | SYS_getpid
        | SYS_getppid
        | SYS_getrandom
        | SYS_getrusage
        | SYS_gettid
        | SYS_gettimeofday
        | SYS_getuid
        | SYS_lstat
        | SYS_nanosleep
        | SYS_readlink
        | SYS_rt_sigprocmask
        | SYS_sched_getaffinity
        | SYS_sched_yield
        | SYS_stat
        | SYS_sysinfo
        | SYS_time
        | SYS_uname => (Nothing, Invisible),
        SYS_mkdir | SYS_rename | SYS_rmdir | SYS_unlink => (Nothing, Visible),
        SYS_creat | SYS_open | SYS_socket => (Nothing, Opens),
        SYS_faccessat | SYS_newfstatat | SYS_readlinkat | SYS_statx => (Folder, Invisible),
        SYS_mkdirat | SYS_unlinkat => (Folder, Visible),
        SYS_openat => (Folder, Opens),
        SYS_fstat | SYS_fstatfs | SYS_getpeername | SYS_getsockname | SYS_getsockopt => {
            (File, Invisible)
        }
        SYS_fcntl if matches!(arguments[1] as c_int, F_GETFD | F_GETFL) => (File, Invisible),
        SYS_bind | SYS_connect | SYS_fdatasync | SYS_fsync | SYS_ftruncate | SYS_getdents64
        | SYS_listen | SYS_lseek | SYS_pread64 | SYS_pwrite64 | SYS_read | SYS_readv
        | SYS_recvfrom | SYS_sendto | SYS_setsockopt | SYS_shutdown | SYS_write | SYS_writev => {
            (File, Visible)
        }
        SYS_accept | SYS_accept4 => (File, Opens),
        _ => return None,
    })
}

enum Refusal {
    Error(c_int),
    Fault(FaultKind, &'static str, usize),
}

impl From<c_int> for Refusal {
    fn from(error: c_int) -> Self {
        Self::Error(error)
    }
}

pub fn serve(instance: &Instance, frame: &mut Frame) {
    let number = *frame.register(REG_RAX);
    let arguments = [REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9];
    let arguments = arguments.map(|register| *frame.register(register) as usize);
    match perform(instance, number, arguments, *frame.rights()) {
        Ok(result) => *frame.register(REG_RAX) = result as i64,
        Err(Refusal::Error(error)) => *frame.register(REG_RAX) = -i64::from(error),
        Err(Refusal::Fault(kind @ FaultKind::StrayAccess, call, address)) => {
            frame.end(
                instance,
                kind,
                address,
                format_args!("{call} at {address:#x}"),
            );
        }
        Err(Refusal::Fault(kind, what, value)) => {
            frame.end(instance, kind, 0, format_args!("{what} {value}"));
        }
    }
}

fn perform(
    instance: &Instance,
    number: c_long,
    arguments: [usize; 6],
    rights: u32,
) -> Result<usize, Refusal> {
    let [first, second, third, ..] = arguments;
    let word = instance.allowed.get().get(number as usize / 64).copied();
    let is_listed = word.is_some_and(|word| word & 1 << (number as usize % 64) != 0);
    let own = |call| {
        let span = pages(first, second);
        let is_own = span.is_empty() || instance.memory.covers(span);
        is_own
            .then_some(span)
            .ok_or(Refusal::Fault(FaultKind::StrayAccess, call, first))
    };
    let unsupported = Refusal::Fault(FaultKind::SharedState, "system call", number as usize);
    // SAFETY: memory is changed only where it is the guest's, and the other calls run with the
    // guest's rights.
    unsafe {
        match number {
            SYS_tgkill if [first, second].map(|id| id as c_int as usize) == own_ids() => {
                Err(match third as c_int {
                    SIGABRT => Refusal::Fault(FaultKind::Abort, "signal", third),
                    _ => unsupported,
                })
            }
            _ if !is_listed => Err(Refusal::Fault(
                FaultKind::SystemCall,
                "number",
                number as usize,
            )),
            SYS_exit | SYS_exit_group => {
                Err(Refusal::Fault(FaultKind::Exit, "status", first & 0xff))
            }
            SYS_mmap if arguments[3] as c_int & MAP_FIXED != 0 => {
                Ok(map_at(instance, own("mmap")?, arguments)?)
            }
            SYS_mmap => Ok(map(instance, arguments)?),
            SYS_munmap => Ok(unmap(instance, own("munmap")?)?),
            // Callers fall back on a new mapping and a copy.
            SYS_mremap => own("mremap").and(Err(ENOMEM.into())),
            SYS_mprotect => {
                let span = own("mprotect")?;
                instance.plain_memory.remove(span).map_err(|_| ENOMEM)?;
                Ok(protection::protect_with(
                    span,
                    third as c_int,
                    instance.key.get(),
                )?)
            }
            SYS_madvise => match (own("madvise")?, third as c_int) {
                (span, MADV_DONTNEED) => Ok(sys::advise(span, MADV_DONTNEED)?),
                _ => Ok(0),
            },
            SYS_close if owns_file(instance, first) => {
                instance.files.remove(file(first)).map_err(|_| EIO)?;
                Ok(sys::call(SYS_close, [first])?)
            }
            SYS_close => Err(EBADF.into()),
            _ => {
                let (subject, effect) = describe(number, &arguments).ok_or(unsupported)?;
                if !may_use(instance, subject, first) {
                    return Err(EBADF.into());
                }
                let result = call_with_rights(number as usize, &arguments, rights);
                let has_opened = effect == Effect::Opens && result >= 0;
                instance
                    .had_effects
                    .update(|had| had || has_opened || effect == Effect::Visible);
                if has_opened && instance.files.insert(file(result as usize)).is_err() {
                    sys::call(SYS_close, [result as usize])?;
                    return Err(EMFILE.into());
                }
                Ok(result as usize)
            }
        }
    }
}

fn own_ids() -> [usize; 2] {
    [sys::process_id(), sys::thread_id()]
}

/// The kernel reads 32 bits of a descriptor.
fn file(argument: usize) -> Span {
    Span::sized(argument as u32 as usize, 1)
}

fn owns_file(instance: &Instance, argument: usize) -> bool {
    instance.files.covers(file(argument))
}

/// Like a helper process, a guest inherits only the standard output and error.
fn may_use(instance: &Instance, subject: Subject, argument: usize) -> bool {
    match (subject, argument as c_int) {
        (Subject::Nothing, _) | (Subject::Folder, AT_FDCWD) => true,
        (_, STDOUT_FILENO | STDERR_FILENO) => true,
        _ => owns_file(instance, argument),
    }
}

fn map(instance: &Instance, arguments: [usize; 6]) -> Outcome {
    let size = pages(0, arguments[1]).len();
    if size == 0 {
        return Err(EINVAL);
    }
    let span = Space::UNSAFE.allocate(size, PAGE, &lock()).ok_or(ENOMEM)?;
    // SAFETY: the span was just allocated, and nobody has seen it.
    unsafe {
        let listed = instance.memory.insert(span).map_err(|_| ENOMEM);
        listed
            .and_then(|()| map_at(instance, span, arguments))
            .inspect_err(|_| {
                // A range that cannot be unlisted is released with the instance.
                if instance.memory.remove(span).is_ok() {
                    Space::UNSAFE.release(span, &lock());
                }
            })?;
    }
    instance.bytes_mapped.update(|bytes| bytes + size);
    Ok(span.start)
}

/// # Safety
/// `span` must be the guest's.
unsafe fn map_at(instance: &Instance, span: Span, arguments: [usize; 6]) -> Outcome {
    let [_, _, access, flags, descriptor, offset] = arguments;
    let is_anonymous = flags as c_int & MAP_ANONYMOUS != 0;
    if !is_anonymous && !owns_file(instance, descriptor) {
        return Err(EBADF);
    }
    instance.plain_memory.remove(span).map_err(|_| ENOMEM)?;
    let flags = flags as c_int & (MAP_TYPE | MAP_ANONYMOUS | MAP_NORESERVE) | MAP_FIXED;
    let arguments = [
        span.start,
        span.len(),
        PROT_NONE as usize,
        flags as usize,
        descriptor,
        offset,
    ];
    // SAFETY: the caller's promise.
    unsafe {
        sys::call(SYS_mmap, arguments)?;
        protection::protect_with(span, access as c_int, instance.key.get())?;
    }
    if is_anonymous && access as c_int == READ_WRITE {
        let _ = instance.plain_memory.insert(span);
    }
    Ok(span.start)
}

/// # Safety
/// `span` must be the guest's.
unsafe fn unmap(instance: &Instance, span: Span) -> Outcome {
    if span.is_empty() || !span.start.is_multiple_of(PAGE) {
        return Err(EINVAL);
    }
    instance
        .plain_memory
        .remove(span)
        .and_then(|()| instance.memory.remove(span))
        .map_err(|_| ENOMEM)?;
    instance.bytes_mapped.update(|bytes| bytes - span.len());
    // SAFETY: the caller's promise.
    unsafe { Space::UNSAFE.release(span, &lock()) };
    Ok(0)
}
