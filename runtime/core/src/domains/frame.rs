//! The registers of a guest that a signal has interrupted.

use super::instance::Instance;
use super::switch;
use core::ffi::c_int;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use core::{fmt, ptr};
use libc::{REG_EFL, REG_RIP, ucontext_t};
use stockade_abi::fault::FaultKind;

pub const TRAP_FLAG: i64 = 1 << 8;
const ALIGNMENT_CHECK_FLAG: i64 = 1 << 18;

/// Where the kernel saves PKRU among a thread's other state.
static RIGHTS_OFFSET: AtomicUsize = AtomicUsize::new(0);

/// Must run before the first guest does.
pub fn locate_rights() {
    const STATE_LEAF: u32 = 0xd;
    const RIGHTS_COMPONENT: u32 = 9;
    let offset = core::arch::x86_64::__cpuid_count(STATE_LEAF, RIGHTS_COMPONENT).ebx;
    RIGHTS_OFFSET.store(offset as usize, Relaxed);
}

/// The state in which the guest will carry on.
pub struct Frame<'a>(pub &'a mut ucontext_t);

impl Frame<'_> {
    pub fn register(&mut self, index: c_int) -> &mut i64 {
        &mut self.0.uc_mcontext.gregs[index as usize]
    }

    pub fn rights(&mut self) -> &mut u32 {
        // SAFETY: on a CPU with keys the kernel saves PKRU there.
        unsafe {
            &mut *self
                .0
                .uc_mcontext
                .fpregs
                .byte_add(RIGHTS_OFFSET.load(Relaxed))
                .cast()
        }
    }

    /// Makes it return to the host instead, for good.
    pub fn end(
        &mut self,
        instance: &Instance,
        kind: FaultKind,
        address: usize,
        detail: fmt::Arguments,
    ) {
        instance.end(kind, address, detail);
        *self.register(REG_RIP) = switch::leave as *const () as i64;
        *self.register(libc::REG_RDI) = ptr::from_ref(instance) as i64;
        *self.register(libc::REG_RAX) = instance.host_rights.get().into();
        *self.register(libc::REG_RCX) = 0;
        *self.register(libc::REG_RDX) = 0;
        *self.register(REG_EFL) &= !(TRAP_FLAG | ALIGNMENT_CHECK_FLAG);
        // SAFETY: the kernel saved the x87 state there. This empties its stack and its exceptions.
        unsafe {
            let state = &mut *self.0.uc_mcontext.fpregs;
            (state.swd, state.ftw) = (0, 0);
        }
    }
}
