//! Violations, and how they are reported. Nothing here allocates or takes a lock.

use super::library::CodeAddress;
use super::policy::POLICY;
use super::print::{abort, c_text, hash, is_new, print, say};
use super::sealed::sealed;
use super::{backtrace, guest, keys, sys, thread_name};
use core::ffi::c_char;
use core::fmt::{self, Display, Formatter};
use stockade_abi::arenas::Arena;
use stockade_abi::fault::FaultKind;
use stockade_abi::{Access, ENTITLED_ACCESS, Enumeration, Precondition, SUSPECT_ACCESS};

/// The source of a checked operation, as the passes describe it.
#[repr(C)]
pub struct Site {
    file: *const c_char,
    line: u32,
    column: u32,
    access: u32,
}

sealed! {
    /// Finds the call that entered the foreign code which is running with a stack pointer.
    pub static CALLING_SITE: fn(usize) -> Option<&'static Site> = |_| None;
}

/// What a refused access would have hit.
#[derive(Clone, Copy, PartialEq)]
pub enum Protected {
    HeapOrStack,
    Held,
    /// The arena `protected`.
    Guarded,
    Static,
    ThreadLocal,
    Mapping,
    Executable,
    Library,
    Guard,
    Gap,
    UnusedRegion,
    Region,
    Vault,
    Unmapped,
}

impl Display for Protected {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::HeapOrStack => "safe heap or stack",
            Self::Held => "held memory",
            Self::Guarded => "a `Protected` value",
            Self::Static => "safe static",
            Self::ThreadLocal => "safe thread-local",
            Self::Mapping => "safe mapping",
            Self::Executable => "the executable's code, constants or tables",
            Self::Library => "a shared library's tables",
            Self::Guard => "guard pages of the unsafe region",
            Self::Gap => "the gap between two arenas",
            Self::UnusedRegion => "unused part of the unsafe region",
            Self::Region => "the unsafe region's own mapping",
            Self::Vault => "a closed vault",
            Self::Unmapped => "unmapped memory",
        })
    }
}

/// A part of memory that arithmetic must not leave.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Arena(Arena),
    Safe,
    Held,
    HeldLocals,
    Executable,
    Mapping,
}

impl Display for Part {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Arena(arena) => return write!(f, "arena {}", arena.name()),
            Self::Safe => "safe memory",
            Self::Held => "held memory",
            Self::HeldLocals => "held locals",
            Self::Executable => "the executable",
            Self::Mapping => "a mapping",
        })
    }
}

pub enum Violation<'a> {
    /// A check failed.
    Write {
        address: usize,
        length: usize,
        hit: Protected,
        site: Option<&'a Site>,
    },
    /// A range leaves the block or the variable in which it starts.
    Overrun {
        address: usize,
        length: usize,
        site: Option<&'a Site>,
    },
    /// The caller of an unsafe function has not kept its promise.
    Promise {
        broken: Precondition,
        site: Option<&'a Site>,
    },
    /// Arithmetic has taken a pointer out of its part of memory.
    Crossing {
        address: usize,
        from: Part,
        to: Part,
        site: Option<&'a Site>,
    },
    /// A free or reallocation of something that the unsafe heap did not give out.
    Free {
        address: usize,
        site: Option<&'a Site>,
    },
    /// A call through a pointer leads to no function that the program could have put there.
    Target {
        target: usize,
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
            Some(site) => guest::end(FaultKind::StrayAccess, format_args!("{self} at {site}")),
            None => guest::end(FaultKind::StrayAccess, format_args!("{self}")),
        }
    }

    fn site(&self) -> Option<&Site> {
        match *self {
            Self::Write { site, .. }
            | Self::Overrun { site, .. }
            | Self::Promise { site, .. }
            | Self::Crossing { site, .. }
            | Self::Free { site, .. }
            | Self::Target { site, .. }
            | Self::Malformed { site, .. } => site,
            _ => None,
        }
    }

    /// Foreign code has no sites, so the call that led to it stands in.
    fn foreign_call(&self) -> Option<&'static Site> {
        CALLING_SITE(match *self {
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
        let thread = thread_name::current();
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
                let access = Site::access(site);
                write!(f, "{access} of {} at {address:#x} ({hit})", Bytes(length))?;
                f.write_str(Site::how(site))
            }
            Self::Crossing {
                address,
                from,
                to,
                site,
            } => {
                let access = site.map_or("arithmetic", |site| Site::access(Some(site)));
                write!(
                    f,
                    "{access} at {address:#x} ({to}) through a pointer into {from}"
                )
            }
            Self::Overrun {
                address,
                length,
                site,
            } => {
                let (access, length) = (Site::access(site), Bytes(length));
                write!(
                    f,
                    "{access} of {length} at {address:#x} (past the end of its block)"
                )
            }
            Self::Promise { broken, .. } => f.write_str(broken.name()),
            Self::Free { address, site } => {
                let heap = match Site::admits(site, Protected::Held) {
                    true => "held or ",
                    false => "",
                };
                write!(
                    f,
                    "free of {address:#x} (not in the {heap}unsafe heap){}",
                    Site::how(site)
                )
            }
            Self::Target { target, .. } => {
                write!(f, "call of {target:#x} (no function of the right type)")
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
    /// Whether the site's pointer may write memory that an untrusted one may not.
    pub fn admits(site: Option<&Site>, hit: Protected) -> bool {
        let needed = match hit {
            Protected::Held => SUSPECT_ACCESS,
            Protected::Guarded => ENTITLED_ACCESS,
            _ => 0,
        };
        site.is_some_and(|site| site.access & needed != 0)
    }

    pub fn writes(site: Option<&Site>) -> bool {
        site.is_some() && !matches!(Site::kind(site), Access::Read | Access::Index)
    }

    fn kind(site: Option<&Site>) -> Access {
        let number = |site: &Site| site.access & !(SUSPECT_ACCESS | ENTITLED_ACCESS);
        let access = site.and_then(|site| Access::numbered(number(site) as usize));
        access.unwrap_or(Access::Write)
    }

    fn access(site: Option<&Site>) -> &'static str {
        Site::kind(site).name()
    }

    fn how(site: Option<&Site>) -> &'static str {
        match Site::admits(site, Protected::Held) {
            true => " through a suspect pointer",
            false => "",
        }
    }

    fn file(&self) -> &str {
        // SAFETY: the passes emit a constant C string, or null.
        unsafe { c_text(self.file) }.unwrap_or("<unknown>")
    }
}

impl Display for Site {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.line {
            0 => f.write_str(self.file()),
            line => write!(f, "{}:{line}:{}", self.file(), self.column),
        }
    }
}

struct Bytes(usize);

impl Display for Bytes {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} byte{}", self.0, if self.0 == 1 { "" } else { "s" })
    }
}

/// Says what std says.
pub fn stack_overflow() -> ! {
    let _access = keys::open();
    guest::end(FaultKind::StackOverflow, format_args!(""));
    let (name, id) = (thread_name::current(), sys::thread_id());
    let name = name.as_str().unwrap_or("<unknown>");
    print(format_args!(
        "\nthread '{name}' ({id}) has overflowed its stack\n\
         fatal runtime error: stack overflow, aborting"
    ));
    abort()
}
