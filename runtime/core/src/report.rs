//! Everything that the runtime prints. Nothing here allocates or takes a lock.

use crate::domain::report::{Kind, end_guest};
use crate::foreign::library::CodeAddress;
use crate::memory::ownership::Protected;
use crate::startup::POLICY;
use crate::{backtrace, foreign, keys, sys, threads};
use core::ffi::{CStr, c_char};
use core::fmt::{self, Display, Formatter, Write};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The source of a checked operation, as the passes describe it.
#[repr(C)]
pub struct Site {
    file: *const c_char,
    line: u32,
    column: u32,
    access: u32,
}

pub enum Violation<'a> {
    /// A check failed.
    Write {
        address: usize,
        length: usize,
        hit: Protected,
        site: Option<&'a Site>,
    },
    /// A free or reallocation of something that the unsafe heap did not give out.
    Free {
        address: usize,
        site: Option<&'a Site>,
    },
    /// A hooked function was aimed at memory that its caller may not change.
    Call {
        function: &'static str,
        address: usize,
        length: usize,
        hit: Protected,
    },
    /// libc was given a record or a format from which it could write anywhere.
    Malformed {
        what: &'static str,
        address: usize,
        site: Option<&'a Site>,
    },
    /// The hardware stopped an access.
    Fault {
        write: bool,
        address: usize,
        hit: Protected,
        code: usize,
        stack_pointer: usize,
    },
    /// Something that has no address, such as an attempt on the protection key.
    Other(&'static str),
}

impl Violation<'_> {
    /// Aborts, unless the policy is to audit.
    #[cold]
    pub fn report(self) {
        let _access = keys::open();
        self.end_guest();
        if !POLICY.audit {
            self.abort();
        }
        if is_new(self.identity()) {
            self.print();
        }
    }

    /// For violations that the program cannot carry on from, whatever the policy.
    #[cold]
    pub fn abort(self) -> ! {
        let _access = keys::open();
        self.end_guest();
        self.print();
        abort()
    }

    /// In a domain, a violation is a fault of that domain.
    fn end_guest(&self) {
        match self.site() {
            Some(site) => end_guest(Kind::StrayAccess, format_args!("{self} at {site}")),
            None => end_guest(Kind::StrayAccess, format_args!("{self}")),
        }
    }

    fn site(&self) -> Option<&Site> {
        match *self {
            Self::Write { site, .. } | Self::Free { site, .. } | Self::Malformed { site, .. } => {
                site
            }
            _ => None,
        }
    }

    /// Foreign code has no sites, so the call that led to it stands in.
    fn foreign_call(&self) -> Option<&'static Site> {
        foreign::calling_site(match *self {
            Self::Fault { stack_pointer, .. } => stack_pointer,
            _ => sys::stack_pointer(),
        })
    }

    /// Equal for repeats. Inlining copies a site, so its contents count and not its address.
    fn identity(&self) -> usize {
        match (self, self.site().or(self.foreign_call())) {
            (_, Some(site)) => hash(
                site.file(),
                (site.line as usize) << 16 | site.column as usize,
            ),
            (
                Self::Call { function: text, .. }
                | Self::Malformed { what: text, .. }
                | Self::Other(text),
                _,
            ) => text.as_ptr() as usize,
            _ => 1,
        }
    }

    fn print(&self) {
        let thread = threads::name::current();
        let thread = thread.as_str().unwrap_or("<unnamed>");
        let what = format_args!("violation: {self} in thread '{thread}'");
        match (self.site(), self.foreign_call()) {
            (Some(site), _) => say!("{what} at {site}"),
            (None, Some(call)) => say!("{what} during the call at {call}"),
            (None, None) => say!("{what}"),
        }
        backtrace::print_if_wanted();
    }
}

impl Display for Violation<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Write {
                address,
                length,
                hit,
                site,
            } => {
                let access = match site.map_or(0, |site| site.access) {
                    1 => "atomic update",
                    2 => "copy or fill",
                    4 => "write by libc or the kernel",
                    _ => "write",
                };
                write!(f, "{access} of {} at {address:#x} ({hit})", Bytes(length))
            }
            Self::Free { address, .. } => {
                write!(f, "free of {address:#x} (not in the unsafe heap)")
            }
            Self::Call {
                function,
                address,
                length,
                hit,
            } => write!(f, "{function} of {} at {address:#x} ({hit})", Bytes(length)),
            Self::Malformed { what, address, .. } => write!(f, "{what} at {address:#x}"),
            Self::Fault {
                write,
                address,
                hit,
                code,
                ..
            } => {
                let access = if write { "write" } else { "read" };
                write!(
                    f,
                    "{access} at {address:#x} ({hit}) by {}",
                    CodeAddress(code)
                )
            }
            Self::Other(what) => f.write_str(what),
        }
    }
}

impl Site {
    fn file(&self) -> &str {
        // SAFETY: the passes emit a constant C string, or null.
        unsafe { c_text(self.file) }.unwrap_or("<unknown>")
    }
}

impl Display for Site {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file(), self.line, self.column)
    }
}

struct Bytes(usize);

impl Display for Bytes {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} byte{}", self.0, if self.0 == 1 { "" } else { "s" })
    }
}

/// # Safety
/// `text` must be null or a C string that lives for `'a`.
pub unsafe fn c_text<'a>(text: *const c_char) -> Option<&'a str> {
    // SAFETY: the caller's promise.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?;
    Some(text.to_bytes().utf8_chunks().next()?.valid())
}

/// An identity for [`is_new`].
pub fn hash(text: &str, number: usize) -> usize {
    let mix = |hash: usize, byte: u8| (hash ^ usize::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().chain(number.to_le_bytes()).fold(1, mix).max(1)
}

/// Whether `identity`, which is not 0, is seen for the first time. When the table is full,
/// everything that is not in it is new.
pub fn is_new(identity: usize) -> bool {
    static SEEN: [AtomicUsize; 4093] = [const { AtomicUsize::new(0) }; _];
    let (before, after) = SEEN.split_at(identity % SEEN.len());
    for slot in after.iter().chain(before) {
        match slot.compare_exchange(0, identity, Relaxed, Relaxed) {
            Ok(_) => break,
            Err(seen) if seen == identity => return false,
            Err(_) => {}
        }
    }
    true
}

/// Says what std says.
pub fn stack_overflow() -> ! {
    let _access = keys::open();
    end_guest(Kind::StackOverflow, format_args!(""));
    let (name, id) = (threads::name::current(), sys::thread_id());
    let name = name.as_str().unwrap_or("<unknown>");
    print(format_args!(
        "\nthread '{name}' ({id}) has overflowed its stack\n\
         fatal runtime error: stack overflow, aborting"
    ));
    abort()
}

pub fn abort() -> ! {
    // SAFETY: always sound.
    unsafe { libc::abort() }
}

/// Ends a process that cannot run under its policy, without running any of its code.
pub fn refuse_to_run() -> ! {
    // SAFETY: always sound.
    unsafe { libc::_exit(1) }
}

/// Prints a line with one system call, so that threads do not mix theirs.
pub fn print(text: fmt::Arguments) {
    struct Line([u8; 1024], usize);

    impl Write for Line {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for part in text.as_bytes().chunks(self.0.len()) {
                if self.1 + part.len() > self.0.len() {
                    sys::write_stderr(&self.0[..core::mem::take(&mut self.1)]);
                }
                self.0[self.1..][..part.len()].copy_from_slice(part);
                self.1 += part.len();
            }
            Ok(())
        }
    }

    let mut line = Line([0; _], 0);
    let _ = writeln!(line, "{text}");
    sys::write_stderr(&line.0[..line.1]);
}

macro_rules! say {
    ($($text:tt)*) => {
        $crate::report::print(format_args!("stockade: {}", format_args!($($text)*)))
    };
}

/// A failure of the runtime or the system, as opposed to a bug in the program.
macro_rules! fatal {
    ($($text:tt)*) => {{
        $crate::report::say!("error: {}", format_args!($($text)*));
        $crate::report::abort()
    }};
}
pub(crate) use {fatal, say};

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    fatal!("the runtime {info}")
}
