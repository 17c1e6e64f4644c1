//! Tells violations and stack overflows from the faults that are the program's own affair.

use super::actions::{self, Action};
use crate::memory::ownership::protected;
use crate::memory::{mappings, space};
use crate::system::ranges::Span;
use crate::system::report::{self, Protected, Violation};
use crate::system::{keys, sys};
use crate::{checks, threads};
use core::ffi::c_int;
use core::ptr;
use libc::{SIGSEGV, siginfo_t, ucontext_t};

const SEGV_MAPERR: c_int = 1;
const SEGV_PKUERR: c_int = 4;
const PKEY_OFFSET: usize = 32;
const WRITE_FAULT: i64 = 0b10;

/// The runtime catches SIGSEGV for good. The program sees the actions that it believes it has
/// installed, starting with the default one that std looks for.
pub fn install() {
    actions::find_restorer();
    actions::adopt(SIGSEGV);
}

/// Returns if the signal is to take `action`. Every signal is blocked.
pub fn examine(info: &siginfo_t, context: &ucontext_t, action: Action) {
    let Some(fault) = Fault::new(info, context) else {
        return;
    };
    let violation = fault.violation();
    if violation.is_none() && action.calls_handler() {
        return;
    }
    // A report ends in a signal.
    sys::swap_signal_mask(action.mask);
    if let Some(violation) = violation {
        violation.abort();
    }
    if threads::is_stack_overflow(fault.address, fault.stack_pointer) {
        report::stack_overflow();
    }
    if space::VAULT_SPACE.contains(fault.address) {
        fault.hitting(Protected::Vault).abort();
    }
    if mappings::BOUNDS.contains(fault.address) {
        if fault.write && fault.code == SEGV_MAPERR {
            fault.hitting(Protected::Unmapped).abort();
        }
    } else if space::in_region(fault.address) {
        let hit =
            space::arena_of(fault.address).map_or(Protected::Gap, |_| Protected::UnusedRegion);
        fault.hitting(hit).abort();
    }
    if fault.write
        && fault.code == SEGV_MAPERR
        && let Some(violation) = checks::unmapped_write(fault.address)
    {
        violation.abort();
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
        let denied = self.code == SEGV_PKUERR && keys::is_safe_key(self.key);
        let is_near = space::entitled_range_with_guards().contains(self.address)
            && !Span::new(space::held().start, space::entitled_range().end).contains(self.address);
        let hit = (denied || is_near).then(|| protected(Span::sized(self.address, 1)))??;
        Some(self.hitting(hit))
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
