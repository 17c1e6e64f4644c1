//! The life of a helper process, from the fork to its report of a fault.

use super::{Shared, baton, socket, turns};
use crate::domain::function::Function;
use crate::domain::guest::{self, Link};
use crate::domain::mailbox::{Mailbox, Message};
use crate::domain::{Domain, FaultKind};
use crate::runtime;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, TargetArch,
};
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::{fmt, mem, panic, process, ptr};

const FATAL_SIGNALS: [c_int; 7] = [
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGSEGV,
    libc::SIGSYS,
    libc::SIGTRAP,
];
const SIGNAL_STACK: usize = 64 << 10;
/// A fault this near the stack pointer is the end of the stack.
const STACK_REACH: usize = 64 << 10;

/// The first page of the mailbox, for the signal handler.
static MAILBOX: AtomicPtr<u8> = AtomicPtr::new(ptr::null_mut());

static DOMAIN: OnceLock<&Domain> = OnceLock::new();

/// Also true on the threads that a sandboxed function has started.
pub fn is_helper_of(domain: &Domain) -> bool {
    DOMAIN.get().is_some_and(|&own| ptr::eq(own, domain))
}

/// What all helpers inherit from the spawner.
pub fn prepare() {
    // The fault carries the message, and a domain may not be allowed to print.
    panic::set_hook(Box::new(|info| {
        if cfg!(panic = "abort") {
            end(
                FaultKind::Panic,
                format_args!("{}", guest::text_of(info.payload())),
            );
        }
    }));
    // SAFETY: zeros are an empty set and a default action, the stack is never freed, and the
    // handler has the signature that SA_SIGINFO calls for.
    unsafe {
        let mut stack: libc::stack_t = mem::zeroed();
        libc::sigaltstack(ptr::null(), &mut stack);
        if stack.ss_flags & libc::SS_DISABLE != 0 {
            (stack.ss_sp, stack.ss_size) = (libc::malloc(SIGNAL_STACK), SIGNAL_STACK);
            stack.ss_flags = 0;
            libc::sigaltstack(&stack, ptr::null_mut());
        }
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigprocmask(libc::SIG_SETMASK, &action.sa_mask, ptr::null_mut());
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        for signal in FATAL_SIGNALS {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

pub fn run(function: usize, line: UnixStream, spawner: u32) -> ! {
    // SAFETY: these calls touch no memory.
    let is_orphan = unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        // A seccomp filter needs this, and helpers with and without one should behave alike.
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_u64, 0_u64, 0_u64, 0_u64);
        libc::getppid() as u32 != spawner
    };
    let Ok(Some(([wants_baton, _], Some(file)))) = socket::receive(&line) else {
        exit()
    };
    let file = File::from(file);
    let domain = Function::numbered(function)
        .ok()
        .map(|function| function.domain);
    let map = |domain: &Domain| Shared::map(&file, Mailbox::size_for(domain.buffer_size)).ok();
    let (Some(domain), Some(shared), false) = (domain, domain.and_then(map), is_orphan) else {
        exit()
    };
    drop(file);
    DOMAIN.get_or_init(|| domain);
    MAILBOX.store(shared.0.start(), Relaxed);
    // SAFETY: a mailbox starts with its report, and this one is never unmapped.
    unsafe { runtime::domain_report_to(shared.0.start()) };
    let listener = (wants_baton != 0).then(baton::install).and_then(Result::ok);
    let _ = socket::send(&line, [0; 2], listener.as_ref().map(AsFd::as_fd));
    drop((line, listener));
    if let Err(error) = restrict_system_calls(domain) {
        end(FaultKind::Unavailable, format_args!("{error}"));
    }
    let link = Link {
        take_turns: turns::yield_to_host,
        before_call: |_| {},
        after_call: flush_output,
    };
    guest::run(shared.0, link)
}

/// A helper is killed in the end, with whatever its buffers still hold.
fn flush_output() {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    let _ = io::stdout().flush();
    // SAFETY: libc never frees this stream.
    unsafe { libc::fflush(stdout) };
}

fn restrict_system_calls(domain: &Domain) -> Result<(), seccompiler::Error> {
    let Some(allowed) = domain.system_calls() else {
        return Ok(());
    };
    let equals = |index, size, value| SeccompCondition::new(index, size, SeccompCmpOp::Eq, value);
    let is_process = |id: u32| equals(0, SeccompCmpArgLen::Dword, id.into());
    let signals_itself = SeccompRule::new(vec![is_process(process::id())?])?;
    let sets_nothing = equals(2, SeccompCmpArgLen::Qword, 0)?;
    let reads_own_limit = SeccompRule::new(vec![is_process(0)?, sets_nothing])?;
    let mut rules = BTreeMap::from([
        // `abort` signals its own process.
        (libc::SYS_tgkill, vec![signals_itself]),
        // Before the runtime's heaps grow, they ask how much memory the process may have.
        (libc::SYS_prlimit64, vec![reads_own_limit]),
        (libc::SYS_sysinfo, Vec::new()),
    ]);
    rules.extend(allowed.map(|number| (number, Vec::new())));
    let (others, listed) = (SeccompAction::Trap, SeccompAction::Allow);
    let filter = SeccompFilter::new(rules, others, listed, TargetArch::x86_64)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}

unsafe extern "C" fn on_signal(
    signal: c_int,
    info: *mut libc::siginfo_t,
    context: *mut libc::ucontext_t,
) {
    const WRITE_FAULT: i64 = 0b10;
    // SAFETY: the kernel passes both, and for any other signal the address is merely meaningless.
    let (address, registers) = unsafe { ((*info).si_addr().addr(), (*context).uc_mcontext.gregs) };
    let register = |index: c_int| registers[index as usize];
    let is_at_stack_end = address.abs_diff(register(libc::REG_RSP) as usize) < STACK_REACH;
    match signal {
        libc::SIGSEGV if is_at_stack_end => end(FaultKind::StackOverflow, format_args!("")),
        libc::SIGSEGV | libc::SIGBUS => {
            let is_write = register(libc::REG_ERR) & WRITE_FAULT != 0;
            let access = if is_write { "write" } else { "read" };
            end(
                FaultKind::StrayAccess,
                format_args!("{access} at {address:#x}"),
            )
        }
        libc::SIGABRT => end(FaultKind::Abort, format_args!("")),
        libc::SIGSYS => end(
            FaultKind::SystemCall,
            format_args!("number {}", register(libc::REG_RAX)),
        ),
        _ => end(FaultKind::Crash, format_args!("signal {signal}")),
    }
}

fn end(kind: FaultKind, detail: fmt::Arguments) -> ! {
    let start = MAILBOX.load(Relaxed);
    if !start.is_null() {
        // SAFETY: the mailbox is never unmapped.
        let mailbox = unsafe { Mailbox::new(start, Mailbox::size_for(0)) };
        mailbox.header().report.record(kind, 0, detail);
        mailbox.post(Message::Ended);
        turns::leave_to_host(mailbox);
    }
    exit()
}

fn exit() -> ! {
    // SAFETY: always sound.
    unsafe { libc::_exit(1) }
}
