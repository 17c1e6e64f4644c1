//! Signals, once a program has domains. [`interrupt_guest`] ends a guest that faults, and gives any
//! other handler the host's thread-locals.

use super::frame::{self, Frame, TRAP_FLAG};
use super::instance::Instance;
use super::{switch, system_calls};
use crate::hooks::signals::actions::{self, bit_of, first_word};
use crate::hooks::signals::delivery;
use crate::memory::ownership::protected;
use crate::memory::protection;
use crate::memory::space::in_region;
use crate::system::keys::{self, SHARED_READ_ONLY};
use crate::system::library::{self, CodeAddress};
use crate::system::lock::lock;
use crate::system::ranges::{RangeSet, Span};
use crate::system::report::Protected;
use crate::system::sys::{self, Outcome};
use core::arch::naked_asm;
use core::ffi::c_int;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use core::{fmt, mem};
use libc::{REG_EFL, REG_ERR, REG_RIP, SIGBUS, SIGSEGV, SIGSYS, SIGTRAP};
use libc::{siginfo_t, ucontext_t};
use stockade_abi::fault::FaultKind;

const FAULTS: [c_int; 6] = [SIGBUS, libc::SIGFPE, libc::SIGILL, SIGSEGV, SIGSYS, SIGTRAP];

const SEGV_PKUERR: c_int = 4;
const WRITE_FAULT: i64 = 0b10;

static STACK_KEY: AtomicUsize = AtomicUsize::new(0);
static LOADER_CODE: RangeSet<4> = RangeSet::new();

/// Before Linux 6.12 the kernel writes a signal's frame with the rights of the interrupted code.
/// The signal stacks of threads that enter domains then carry a key that every domain can write.
pub fn stack_key() -> Option<usize> {
    Some(STACK_KEY.load(Relaxed)).filter(|&key| key != 0)
}

fn kernel_version() -> Option<[u32; 2]> {
    // SAFETY: all zeros is a valid value, which the kernel fills with C strings.
    let names = unsafe {
        let mut names: libc::utsname = mem::zeroed();
        sys::call(libc::SYS_uname, [&raw mut names as usize]).ok()?;
        names
    };
    // SAFETY: as above.
    let release = unsafe { crate::system::print::c_text(names.release.as_ptr()) }?;
    let mut numbers = release.split(|it: char| !it.is_ascii_digit());
    Some([numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?])
}

/// Returns false if that takes a key and there is none.
pub fn take_over() -> bool {
    if actions::is_rerouted() {
        return true;
    }
    library::for_each(&mut |library| {
        for code in library.code().filter(|_| library.is_loader()) {
            let _ = LOADER_CODE.insert(code);
        }
    });
    let _locked = lock();
    if kernel_version().is_none_or(|version| version < [6, 12]) && stack_key().is_none() {
        let Some(key) = keys::allocate_closed() else {
            return false;
        };
        STACK_KEY.store(key, Relaxed);
    }
    frame::locate_rights();
    let first = trampolines as *const () as usize;
    let trampoline = first + TRAMPOLINE_SIZE * STACK_KEY.load(Relaxed);
    // SAFETY: a trampoline only opens the signal stack, and then jumps to the usual entry.
    unsafe { actions::reroute(trampoline, fault_set()) };
    true
}

fn fault_set() -> u64 {
    FAULTS.into_iter().fold(0, |set, it| set | bit_of(it))
}

pub fn prepare_thread(signal_stack: Span) -> Outcome {
    // A fault that is blocked kills the process.
    let faults = fault_set();
    let arguments = [libc::SIG_UNBLOCK as usize, &raw const faults as usize, 0, 8];
    // SAFETY: the set is one word, and the thread has the key before its stack does.
    unsafe {
        if let Some(key) = stack_key() {
            keys::grant(key);
            protection::protect_with(signal_stack, sys::READ_WRITE, key)?;
        }
        sys::call(libc::SYS_rt_sigprocmask, arguments)
    }
}

/// Readies a signal stack for another thread, which may not have the key.
pub fn release_stack(signal_stack: Span) {
    if stack_key().is_some() {
        // SAFETY: no right is lost.
        let _ = unsafe { protection::protect_with(signal_stack, sys::READ_WRITE, 0) };
    }
}

const TRAMPOLINE_SIZE: usize = 16;

/// One entry for each key that the signal stack may have, since a handler starts with no right to
/// that stack or to the variable that names the key.
#[unsafe(naked)]
unsafe extern "C" fn trampolines() {
    naked_asm!(
        ".cfi_startproc",
        "3:",
        ".irp key, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
        ".org 3b + {size} * \\key, 0xcc",
        "mov r9d, 0xffffffff ^ (3 << (2 * \\key))",
        "jmp 2f",
        ".endr",
        "2:",
        "mov r8, rdx",
        "xor ecx, ecx",
        "rdpkru",
        "and eax, r9d",
        "wrpkru",
        "test eax, [rip + {deny}]",
        "jz {tampered}",
        "mov rdx, r8",
        "jmp {enter}",
        ".cfi_endproc",
        size = const TRAMPOLINE_SIZE,
        deny = sym keys::DENY,
        tampered = sym crate::gates::tampered,
        enter = sym delivery::enter,
    )
}

/// Returns only if no guest was running. Uses no thread-local, as the thread pointer changes under
/// it.
///
/// # Safety
/// The arguments must be the kernel's.
#[inline(never)]
pub unsafe fn interrupt_guest(signal: c_int, info: *mut siginfo_t, context: *mut ucontext_t) {
    let interrupted = {
        let _access = keys::open();
        Instance::running().map(|it| (it, it.selector.get(), it.host_thread_pointer.get()))
    };
    let Some((instance, selector, host)) = interrupted else {
        return;
    };
    // SAFETY: the caller's promise. The thread is the host's while others' code runs, and is put
    // back as it was found, in the order that the gate keeps.
    unsafe {
        let (guest, calls) = (switch::read_thread_pointer(), selector.read_volatile());
        selector.write_volatile(switch::ALLOW_CALLS);
        switch::write_thread_pointer(host);
        if FAULTS.contains(&signal) && (*info).si_code > 0 {
            // A system call that is made for the guest can be interrupted.
            sys::swap_signal_mask(*first_word(&mut (*context).uc_sigmask) | bit_of(signal));
            on_fault(instance, &*info, &mut *context);
        } else {
            delivery::deliver_here(signal, info, context);
        }
        switch::write_thread_pointer(guest);
        selector.write_volatile(calls);
        switch::return_from_signal(context)
    }
}

#[inline(never)]
fn on_fault(instance: &Instance, info: &siginfo_t, context: &mut ucontext_t) {
    let _access = keys::open();
    let mut frame = Frame(context);
    // SAFETY: the kernel fills in that member for every fault.
    let address = unsafe { info.si_addr() } as usize;
    let code = CodeAddress(*frame.register(REG_RIP) as usize);
    let is_write = *frame.register(REG_ERR) & WRITE_FAULT != 0;
    let is_denied_write = info.si_signo == SIGSEGV && info.si_code == SEGV_PKUERR && is_write;
    let mut end = |kind, detail: fmt::Arguments| frame.end(instance, kind, address, detail);
    match info.si_signo {
        SIGSYS => system_calls::serve(instance, &mut frame),
        SIGTRAP if instance.is_stepping.replace(false) => {
            *frame.rights() |= SHARED_READ_ONLY;
            *frame.register(REG_EFL) &= !TRAP_FLAG;
        }
        SIGSEGV if instance.is_stack_overflow(address) => {
            end(FaultKind::StackOverflow, format_args!(""))
        }
        _ if is_denied_write && is_lazy_binding(code, address) && !instance.is_stepping.get() => {
            instance.is_stepping.set(true);
            *frame.rights() &= !SHARED_READ_ONLY;
            *frame.register(REG_EFL) |= TRAP_FLAG;
        }
        _ if is_denied_write && !in_region(address) && CodeAddress(address).lookup().is_some() => {
            end(
                FaultKind::SharedState,
                format_args!("write to {} by {code}", CodeAddress(address)),
            );
        }
        SIGSEGV | SIGBUS => {
            let access = if is_write { "write" } else { "read" };
            end(
                FaultKind::StrayAccess,
                format_args!("{access} at {address:#x}"),
            );
        }
        signal => end(FaultKind::Crash, format_args!("signal {signal}")),
    }
}

/// The loader binds a library's call when it is first made, and writes only its own tables for
/// that. Anything else that it does starts by taking a lock, which is libc's code.
fn is_lazy_binding(code: CodeAddress, address: usize) -> bool {
    LOADER_CODE.covers(Span::sized(code.0, 1))
        && !in_region(address)
        && protected(Span::sized(address, 1)).is_none_or(|hit| hit == Protected::Library)
}
