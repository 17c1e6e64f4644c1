//! The SIGSEGV handler. It stays installed for good, and shows the program the handlers that the
//! program believes it has installed, starting with the default one that std looks for.

use crate::hooks::signals::libc_sigaction;
use crate::lock::lock;
use crate::memory::ownership::{Protected, protected};
use crate::memory::space;
use crate::ranges::Span;
use crate::report::{self, Violation};
use crate::{check, domain, keys, threads};
use core::cell::Cell;
use core::ffi::c_int;
use core::{mem, ptr};
use libc::{SIGSEGV, sigaction, siginfo_t, ucontext_t};

const SEGV_MAPERR: c_int = 1;
const SEGV_PKUERR: c_int = 4;
const PKEY_OFFSET: usize = 32;
const WRITE_FAULT: i64 = 0b10;

struct Chained(Cell<sigaction>);

// SAFETY: it is only used under the lock.
unsafe impl Sync for Chained {}

// SAFETY: all zeros is the default action.
const DEFAULT: sigaction = unsafe { mem::zeroed() };
static CHAINED: Chained = Chained(Cell::new(DEFAULT));

pub fn install() {
    let mut inherited = DEFAULT;
    // SAFETY: this only reads the action.
    unsafe { libc_sigaction(SIGSEGV, ptr::null(), &mut inherited) };
    if inherited.sa_sigaction != handle as *const () as usize {
        chain(Some(inherited));
    }
}

/// Makes `new` the handler for faults that are not violations, and returns the old one.
pub fn chain(new: Option<sigaction>) -> sigaction {
    let _locked = lock();
    let Some(new) = new else {
        return CHAINED.0.get();
    };
    // The kernel applies the program's mask and flags for us.
    let ours = sigaction {
        sa_sigaction: handle as *const () as usize,
        sa_flags: new.sa_flags & !libc::SA_RESETHAND | libc::SA_SIGINFO | libc::SA_ONSTACK,
        ..new
    };
    // SAFETY: `handle` has the signature that SA_SIGINFO calls for.
    unsafe { domain::signals::install(SIGSEGV, &ours, ptr::null_mut()) };
    CHAINED.0.replace(new)
}

unsafe extern "C" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut ucontext_t) {
    // SAFETY: the kernel passes both.
    let fault = unsafe { Fault::new(&*info, &*context) };
    if let Some(violation) = fault.as_ref().and_then(Fault::violation) {
        violation.abort();
    }
    let action = chain(None);
    match action.sa_sigaction {
        libc::SIG_IGN if fault.is_none() => {}
        libc::SIG_DFL | libc::SIG_IGN => unhandled(fault),
        handler => {
            if action.sa_flags & libc::SA_RESETHAND != 0 {
                chain(Some(DEFAULT));
            }
            // SAFETY: the program registered the handler. One that takes only the signal's number
            // ignores the other two registers.
            unsafe {
                let handler: unsafe extern "C" fn(c_int, *mut siginfo_t, *mut ucontext_t) =
                    mem::transmute(handler);
                handler(signal, info, context);
            }
        }
    }
}

/// Nobody else wants the signal, so the process ends.
fn unhandled(fault: Option<Fault>) {
    if let Some(fault) = &fault {
        if threads::is_stack_overflow(fault.address, fault.stack_pointer) {
            report::stack_overflow();
        }
        if space::VAULT_SPACE.contains(fault.address) {
            fault.hitting(Protected::Vault).abort();
        }
        if space::in_region(fault.address) {
            fault.hitting(Protected::UnusedRegion).abort();
        }
        if fault.write
            && fault.code == SEGV_MAPERR
            && let Some(violation) = check::unmapped_write(fault.address)
        {
            violation.abort();
        }
    }
    // SAFETY: the default action is always valid. A real fault recurs when the handler returns.
    unsafe {
        libc_sigaction(SIGSEGV, &DEFAULT, ptr::null_mut());
        if fault.is_none() {
            libc::raise(SIGSEGV);
        }
    }
}

struct Fault {
    code: c_int,
    address: usize,
    key: c_int,
    write: bool,
    instruction: usize,
    stack_pointer: usize,
}

impl Fault {
    /// A signal that a process sent is not a fault.
    fn new(info: &siginfo_t, context: &ucontext_t) -> Option<Self> {
        let register = |index: c_int| context.uc_mcontext.gregs[index as usize];
        (info.si_code > 0).then(|| Self {
            code: info.si_code,
            // SAFETY: the kernel fills in the fault's member of the union.
            address: unsafe { info.si_addr() } as usize,
            // SAFETY: the same member, which the libc crate declares only in part.
            key: unsafe { *ptr::from_ref(info).byte_add(PKEY_OFFSET).cast() },
            write: register(libc::REG_ERR) & WRITE_FAULT != 0,
            instruction: register(libc::REG_RIP) as usize,
            stack_pointer: register(libc::REG_RSP) as usize,
        })
    }

    /// The faults that no handler of the program may excuse.
    fn violation(&self) -> Option<Violation<'static>> {
        let hit = protected(Span::sized(self.address, 1))?;
        let denied = self.code == SEGV_PKUERR && keys::is_safe_key(self.key);
        (denied || hit == Protected::Guard).then(|| self.hitting(hit))
    }

    fn hitting(&self, hit: Protected) -> Violation<'static> {
        Violation::Fault {
            write: self.write,
            address: self.address,
            hit,
            code: self.instruction,
            stack_pointer: self.stack_pointer,
        }
    }
}
