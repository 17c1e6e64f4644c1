//! What an instruction writes, by the verifier's own knowledge of LLVM and libc.

use std::ffi::CString;

use stockade_abi::symbol;

use crate::ir::{Call, Id, Kind, Module};
use crate::rules::allocator_entry;

#[derive(Clone, Copy)]
pub enum Extent {
    Bytes(u64),
    /// As many bytes as this value says.
    Counted(Id),
    /// It needs a check, whose length the verifier does not judge.
    Unknown,
    /// The block is freed or resized.
    Block,
}

pub struct Write {
    pub to: Id,
    pub extent: Extent,
    /// libc writes nothing through a null pointer.
    pub may_be_null: bool,
}

enum Length {
    Fixed(u64),
    Argument(usize),
    /// As the argument says, but never more than this.
    Capped(usize, u64),
    Other,
}

/// The argument that a libc function writes through, and how far, from the manual pages and the
/// x86-64 ABI.
fn libc_write(name: &str) -> Option<(usize, Length)> {
    use Length::*;
    Some(match name {
        "read" | "pread" | "pread64" | "recv" | "recvfrom" => (1, Argument(2)),
        "readlink" => (1, Capped(2, 4096)),
        "readlinkat" => (2, Capped(3, 4096)),
        "gethostname" => (0, Capped(1, 65)),
        "memcpy" | "memmove" | "mempcpy" | "memset" | "strncpy" => (0, Argument(2)),
        "bzero" | "explicit_bzero" | "getcwd" | "getentropy" | "getrandom" => (0, Argument(1)),
        "pipe" | "pipe2" | "time" => (0, Fixed(8)),
        "socketpair" => (3, Fixed(8)),
        "waitpid" => (1, Fixed(4)),
        "clock_gettime" | "clock_getres" | "nanosleep" => (1, Fixed(16)),
        "gettimeofday" => (0, Fixed(16)),
        "localtime_r" | "gmtime_r" => (1, Fixed(56)),
        "sigemptyset" | "sigfillset" | "sigaddset" | "sigdelset" => (0, Fixed(128)),
        "stat" | "stat64" | "fstat" | "fstat64" | "lstat" | "lstat64" => (1, Fixed(144)),
        "uname" => (0, Fixed(390)),
        "strcpy" | "stpcpy" | "strcat" | "strncat" | "sprintf" | "snprintf" | "fgets" | "fread"
        | "poll" | "strftime" => (0, Other),
        "epoll_wait" | "epoll_pwait" | "inet_aton" => (1, Other),
        "strlcpy" | "strlcat" | "wcscpy" | "mbstowcs" | "wcstombs" => (0, Other),
        "inet_ntop" | "inet_pton" | "mincore" => (2, Other),
        _ => return None,
    })
}

/// libc's own names for these lead to the runtime's hooks, which refuse safe memory. The names
/// with this prefix are for trusted callers, and do not.
fn is_unguarded_release(name: &str) -> bool {
    let releases = ["free", "realloc", "munmap", "mremap", "mprotect", "madvise"];
    matches!(allocator_entry(name), Some("dealloc" | "realloc"))
        || name
            .strip_prefix(symbol!(prefix))
            .is_some_and(|name| releases.contains(&name))
}

fn call_write(module: &Module, call: &Call) -> Option<Write> {
    let name = module.callee_name(call);
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let write = |index: usize, extent, may_be_null| {
        Some(Write {
            to: *call.arguments.get(index)?,
            extent,
            may_be_null,
        })
    };
    let counted = |index: usize| {
        let count = *call.arguments.get(index)?;
        Some(
            module
                .integer(count)
                .map_or(Extent::Counted(count), |it| Extent::Bytes(it as u64)),
        )
    };
    if is(&["llvm.memcpy.", "llvm.memmove.", "llvm.memset."]) {
        write(0, counted(2)?, false)
    } else if is(&["llvm.masked.store.", "llvm.masked.compressstore."]) {
        write(1, Extent::Unknown, false)
    } else if is(&["llvm.x86.sse2.maskmov."]) {
        write(2, Extent::Unknown, false)
    } else if is(&["llvm.x86."]) && (name.contains(".maskstore.") || name.contains(".scatter")) {
        write(0, Extent::Unknown, false)
    } else if is_unguarded_release(name) {
        write(0, Extent::Block, true)
    } else if module.functions[module.callee(call)?].blocks.is_empty() {
        match libc_write(name)? {
            (index, Length::Fixed(bytes)) => write(index, Extent::Bytes(bytes), true),
            (index, Length::Argument(count)) => write(index, counted(count)?, true),
            (index, Length::Capped(count, most)) => match counted(count)? {
                Extent::Bytes(bytes) => write(index, Extent::Bytes(bytes.min(most)), true),
                _ => write(index, Extent::Unknown, true),
            },
            (index, Length::Other) => write(index, Extent::Unknown, true),
        }
    } else {
        None
    }
}

pub fn write_of(module: &Module, instruction: Id) -> Option<Write> {
    match *module.kind(instruction) {
        Kind::Store { to, value } => Some(Write {
            to,
            extent: Extent::Bytes(module.values[value].size),
            may_be_null: false,
        }),
        Kind::Call(ref call) => call_write(module, call),
        _ => None,
    }
}

/// The unwinder counts as a part of it.
pub fn is_in_libc(name: &str) -> bool {
    // Every program links its own copy of the first three. The others come with glibc 2.38, and
    // from libbsd before that.
    let elsewhere = [
        "atexit",
        "at_quick_exit",
        "pthread_atfork",
        "strlcpy",
        "strlcat",
    ];
    if elsewhere.contains(&name) {
        return true;
    }
    let Ok(name) = CString::new(name) else {
        return false;
    };
    [c"libc.so.6", c"libm.so.6", c"libgcc_s.so.1"]
        .iter()
        .any(|library| {
            // SAFETY: both strings end in NUL, and these libraries are already part of this process.
            unsafe {
                let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY);
                !handle.is_null() && !libc::dlsym(handle, name.as_ptr()).is_null()
            }
        })
}
