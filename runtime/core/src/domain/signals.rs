//! Signals, once a program has domains. Every handler is then reached through [`dispatch`], which
//! ends a guest that faults, and gives any other handler the host's thread-locals.

use super::instance::Instance;
use super::report::Kind;
use super::{switch, system_calls};
use crate::foreign::library::{self, CodeAddress};
use crate::hooks::signals::libc_sigaction;
use crate::keys::{self, SHARED_READ_ONLY};
use crate::lock::lock;
use crate::memory::ownership::protected;
use crate::memory::space::in_region;
use crate::ranges::{RangeSet, Span};
use crate::sys::{self, Outcome};
use core::arch::naked_asm;
use core::ffi::c_int;
use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use core::{fmt, mem, ptr};
use libc::{REG_EFL, REG_ERR, REG_RIP, SIG_DFL, SIG_IGN, SIGBUS, SIGSEGV, SIGSYS, SIGTRAP};
use libc::{sigaction, siginfo_t, ucontext_t};

const FAULTS: [c_int; 6] = [SIGBUS, libc::SIGFPE, libc::SIGILL, SIGSEGV, SIGSYS, SIGTRAP];
/// glibc's own, which its `sigaction` refuses.
const RESERVED: [c_int; 2] = [32, 33];
const SIGNALS: usize = 65;

const SEGV_PKUERR: c_int = 4;
const WRITE_FAULT: i64 = 0b10;
const TRAP_FLAG: i64 = 1 << 8;
const ALIGNMENT_CHECK_FLAG: i64 = 1 << 18;

/// What the program believes it has installed.
static HANDLERS: [AtomicUsize; SIGNALS] = [const { AtomicUsize::new(SIG_DFL) }; _];
static IS_ONE_SHOT: [AtomicBool; SIGNALS] = [const { AtomicBool::new(false) }; _];
/// What it asked to have blocked in each handler, if [`block_all`] has overridden that.
static MASKS: [AtomicU64; SIGNALS] = [const { AtomicU64::new(0) }; _];
/// 0 until the first domain.
static TRAMPOLINE: AtomicUsize = AtomicUsize::new(0);
static STACK_KEY: AtomicUsize = AtomicUsize::new(0);
/// Where the kernel saves PKRU among a thread's other state.
static RIGHTS_OFFSET: AtomicUsize = AtomicUsize::new(0);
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
    let release = unsafe { crate::report::c_text(names.release.as_ptr()) }?;
    let mut numbers = release.split(|it: char| !it.is_ascii_digit());
    Some([numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?])
}

/// Returns false if that takes a key and there is none.
pub fn take_over() -> bool {
    if TRAMPOLINE.load(Relaxed) != 0 {
        return true;
    }
    // SAFETY: always sound.
    let loader = unsafe { libc::getauxval(libc::AT_BASE) } as usize;
    library::for_each(&mut |library| {
        for code in library.code().filter(|_| library.bias == loader) {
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
    const STATE_LEAF: u32 = 0xd;
    const RIGHTS_COMPONENT: u32 = 9;
    let offset = core::arch::x86_64::__cpuid_count(STATE_LEAF, RIGHTS_COMPONENT).ebx;
    RIGHTS_OFFSET.store(offset as usize, Relaxed);
    let first = trampolines as *const () as usize;
    TRAMPOLINE.store(first + TRAMPOLINE_SIZE * STACK_KEY.load(Relaxed), Relaxed);
    for signal in 1..SIGNALS as c_int {
        // SAFETY: all zeros is a valid action, and each one is installed as it was read.
        unsafe {
            let mut action: sigaction = mem::zeroed();
            if install(signal, ptr::null(), &mut action) == 0 && is_ours(signal, &action) {
                install(signal, &action, ptr::null_mut());
            }
        }
    }
    take_over_reserved();
    true
}

/// glibc installs one of these as it starts its first thread.
pub fn take_over_reserved() {
    let _access = keys::open();
    let trampoline = TRAMPOLINE.load(Relaxed);
    for signal in RESERVED.into_iter().filter(|_| trampoline != 0) {
        let (signal, mut action) = (signal as usize, [0u64; 4]);
        // SAFETY: the kernel's action is four words: the handler, the flags, the way back and the mask.
        unsafe {
            let _ = sys::call(
                libc::SYS_rt_sigaction,
                [signal, 0, &raw mut action as usize, 8],
            );
            if ![SIG_DFL, SIG_IGN, trampoline].contains(&(action[0] as usize)) {
                HANDLERS[signal].store(
                    mem::replace(&mut action[0], trampoline as u64) as usize,
                    Relaxed,
                );
                action[1] |= libc::SA_ONSTACK as u64;
                let flags = action[1] as c_int;
                block_all(signal, flags, &mut action[3]);
                let _ = sys::call(
                    libc::SYS_rt_sigaction,
                    [signal, &raw const action as usize, 0, 8],
                );
            }
        }
    }
}

/// The kernel could not write a second signal's frame on a keyed stack until the trampoline has
/// opened it. So a handler starts with every signal blocked, and [`unblock`] corrects that.
fn block_all(signal: usize, flags: c_int, mask: &mut u64) {
    if stack_key().is_some() {
        let itself = u64::from(flags & libc::SA_NODEFER == 0) << (signal - 1);
        MASKS[signal].store(mem::replace(mask, !0) | itself, Relaxed);
    }
}

fn unblock(signal: c_int, context: &mut ucontext_t) {
    let _access = keys::open();
    if stack_key().is_some() {
        let asked = MASKS[signal as usize % SIGNALS].load(Relaxed);
        sys::swap_signal_mask(*first_word(&mut context.uc_sigmask) | asked);
    }
}

/// The part of a set that the kernel uses.
fn first_word(set: &mut libc::sigset_t) -> &mut u64 {
    // SAFETY: the set is an array of such words.
    unsafe { &mut *ptr::from_mut(set).cast() }
}

fn is_ours(signal: c_int, action: &sigaction) -> bool {
    FAULTS.contains(&signal) || !matches!(action.sa_sigaction, SIG_DFL | SIG_IGN)
}

/// libc's `sigaction`, with the trampoline in between if there are domains.
///
/// # Safety
/// As for `sigaction`.
pub unsafe fn install(signal: c_int, new: *const sigaction, old: *mut sigaction) -> c_int {
    // SAFETY: the caller's promise. Its pointers are used with its own rights.
    unsafe {
        let mut action = new.as_ref().copied();
        let access = keys::open();
        let (trampoline, index) = (TRAMPOLINE.load(Relaxed), signal as usize);
        if trampoline == 0 || !(1..SIGNALS).contains(&index) || RESERVED.contains(&signal) {
            drop(access);
            return libc_sigaction(signal, new, old);
        }
        let believed = HANDLERS[index].load(Relaxed);
        let believed_mask = stack_key().map(|_| MASKS[index].load(Relaxed));
        if let Some(action) = action.as_mut().filter(|action| is_ours(signal, action)) {
            HANDLERS[index].store(mem::replace(&mut action.sa_sigaction, trampoline), Relaxed);
            action.sa_flags |= libc::SA_SIGINFO | libc::SA_ONSTACK;
            block_all(index, action.sa_flags, first_word(&mut action.sa_mask));
            if FAULTS.contains(&signal) {
                IS_ONE_SHOT[index].store(action.sa_flags & libc::SA_RESETHAND != 0, Relaxed);
                action.sa_flags &= !libc::SA_RESETHAND;
            }
        }
        drop(access);
        let result = libc_sigaction(signal, action.as_ref().map_or(ptr::null(), |it| it), old);
        if let Some(old) = old
            .as_mut()
            .filter(|old| result == 0 && old.sa_sigaction == trampoline)
        {
            old.sa_sigaction = believed;
            if let Some(mask) = believed_mask {
                *first_word(&mut old.sa_mask) = mask;
            }
        }
        result
    }
}

pub fn prepare_thread(signal_stack: Span) -> Outcome {
    // A fault that is blocked kills the process.
    let faults = FAULTS
        .iter()
        .fold(0u64, |set, signal| set | 1 << (signal - 1));
    let arguments = [libc::SIG_UNBLOCK as usize, &raw const faults as usize, 0, 8];
    // SAFETY: the set is one word, and the thread has the key before its stack does.
    unsafe {
        if let Some(key) = stack_key() {
            keys::grant(key);
            keys::protect_with(signal_stack, sys::READ_WRITE, key)?;
        }
        sys::call(libc::SYS_rt_sigprocmask, arguments)
    }
}

/// Readies a signal stack for another thread, which may not have the key.
pub fn release_stack(signal_stack: Span) {
    if stack_key().is_some() {
        // SAFETY: no right is lost.
        let _ = unsafe { keys::protect_with(signal_stack, sys::READ_WRITE, 0) };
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
        "jmp {dispatch}",
        ".cfi_endproc",
        size = const TRAMPOLINE_SIZE,
        deny = sym keys::DENY,
        tampered = sym crate::gate::tampered,
        dispatch = sym dispatch,
    )
}

/// Uses no thread-local, as the thread pointer changes under it.
unsafe extern "C" fn dispatch(signal: c_int, info: *mut siginfo_t, context: *mut ucontext_t) {
    let interrupted = {
        let _access = keys::open();
        Instance::running().map(|it| (it, it.selector.get(), it.host_thread_pointer.get()))
    };
    // SAFETY: the kernel passes both pointers. The thread is the host's while others' code runs,
    // and is put back as it was found, in the order that the gate keeps.
    unsafe {
        let Some((instance, selector, host)) = interrupted else {
            unblock(signal, &mut *context);
            return deliver(signal, info, context);
        };
        let (guest, calls) = (switch::read_thread_pointer(), selector.read_volatile());
        selector.write_volatile(switch::ALLOW_CALLS);
        switch::write_thread_pointer(host);
        unblock(signal, &mut *context);
        match FAULTS.contains(&signal) && (*info).si_code > 0 {
            true => on_fault(instance, &*info, &mut *context),
            false => deliver(signal, info, context),
        }
        switch::write_thread_pointer(guest);
        selector.write_volatile(calls);
        switch::return_from_signal(context)
    }
}

/// Does what the program asked for. A handler may jump out, so nothing here is left to drop.
#[inline(never)]
unsafe fn deliver(signal: c_int, info: *mut siginfo_t, context: *mut ucontext_t) {
    let handler = {
        let (_access, index) = (keys::open(), signal as usize % SIGNALS);
        match IS_ONE_SHOT[index].swap(false, Relaxed) {
            true => HANDLERS[index].swap(SIG_DFL, Relaxed),
            false => HANDLERS[index].load(Relaxed),
        }
    };
    // SAFETY: the program registered the handler, and all zeros is the default action.
    unsafe {
        match handler {
            SIG_IGN if (*info).si_code <= 0 => {}
            SIG_DFL | SIG_IGN => {
                libc_sigaction(signal, &mem::zeroed(), ptr::null_mut());
                libc::raise(signal);
            }
            _ => {
                let handler: unsafe extern "C" fn(c_int, *mut siginfo_t, *mut ucontext_t) =
                    mem::transmute(handler);
                handler(signal, info, context);
            }
        }
    }
}

/// The state in which the guest will carry on.
pub struct Frame<'a>(&'a mut ucontext_t);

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
    pub fn end(&mut self, instance: &Instance, kind: Kind, address: usize, detail: fmt::Arguments) {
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
            end(Kind::StackOverflow, format_args!(""))
        }
        _ if is_denied_write && is_lazy_binding(code, address) && !instance.is_stepping.get() => {
            instance.is_stepping.set(true);
            *frame.rights() &= !SHARED_READ_ONLY;
            *frame.register(REG_EFL) |= TRAP_FLAG;
        }
        _ if is_denied_write && !in_region(address) && CodeAddress(address).lookup().is_some() => {
            end(
                Kind::SharedState,
                format_args!("write to {} by {code}", CodeAddress(address)),
            );
        }
        SIGSEGV | SIGBUS => {
            let access = if is_write { "write" } else { "read" };
            end(Kind::StrayAccess, format_args!("{access} at {address:#x}"));
        }
        signal => end(Kind::Crash, format_args!("signal {signal}")),
    }
}

/// The loader binds a library's call when it is first made, and writes only its own tables for
/// that. Anything else that it does starts by taking a lock, which is libc's code.
fn is_lazy_binding(code: CodeAddress, address: usize) -> bool {
    LOADER_CODE.covers(Span::sized(code.0, 1))
        && !in_region(address)
        && protected(Span::sized(address, 1)).is_none()
}
