//! The process that forks and reaps the helpers, and the host's line to it.

use super::socket::{receive, send};
use super::{check, helper};
use crate::domain::{Fault, FaultKind};
use std::ffi::{CStr, c_char, c_int};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};
use std::sync::{Arc, Mutex, PoisonError};
use std::{mem, ptr};

/// The spawner's `argv[0]`, by which it knows itself.
const NAME: &str = "stockade-domain-helper";

/// A request is one of these and a number. Each gets one number in return.
const SPAWN: i64 = 1;
const ENQUIRE: i64 = 2;
const KILL: i64 = 3;

/// Answers to `ENQUIRE`. An exit status is itself, and a signal is its negative.
const ALIVE: i64 = i64::MAX;

struct Spawner {
    host: u32,
    socket: Mutex<UnixStream>,
    process: process::Child,
}

impl Spawner {
    fn start() -> io::Result<Self> {
        if !can_run_again() {
            return Err(io::Error::other(
                "a helper needs a directly started executable that is not set-user-ID",
            ));
        }
        let (ours, theirs) = UnixStream::pair()?;
        // In a group of its own, it is spared the Ctrl-C that the host may want to outlive.
        let mut command = Command::new("/proc/self/exe");
        command
            .arg0(NAME)
            .process_group(0)
            .stdin(OwnedFd::from(theirs));
        Ok(Self {
            host: super::id(),
            socket: Mutex::new(ours),
            process: command.spawn()?,
        })
    }

    /// `failed` is one that has stopped answering.
    fn current(failed: Option<&Arc<Self>>) -> io::Result<Arc<Self>> {
        static CURRENT: Mutex<Option<Arc<Spawner>>> = Mutex::new(None);
        let mut current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
        let has_failed = |it| failed.is_some_and(|failed| Arc::ptr_eq(failed, it));
        match current
            .as_ref()
            .filter(|it| it.host == super::id() && !has_failed(it))
        {
            Some(spawner) => Ok(spawner.clone()),
            None => Ok(current.insert(Arc::new(Self::start()?)).clone()),
        }
    }

    fn ask(&self, request: i64, number: i64, file: Option<BorrowedFd>) -> io::Result<i64> {
        let mut socket = self.socket.lock().unwrap_or_else(PoisonError::into_inner);
        send(&socket, [request, number], file)?;
        let mut answer = [0; 8];
        socket.read_exact(&mut answer)?;
        Ok(i64::from_ne_bytes(answer))
    }
}

impl Drop for Spawner {
    fn drop(&mut self) {
        if self.host == super::id() {
            let _ = self.process.kill();
            let _ = self.process.wait();
        }
    }
}

/// A helper process, which is killed when this is dropped. Until then it is not reaped either.
pub struct Child {
    spawner: Arc<Spawner>,
    id: libc::pid_t,
}

impl Child {
    /// The helper gets `line`, on which it finds its mailbox.
    pub fn spawn(function: usize, line: UnixStream) -> io::Result<Self> {
        let ask = |spawner: &Spawner| spawner.ask(SPAWN, function as i64, Some(line.as_fd()));
        let mut spawner = Spawner::current(None)?;
        let answer = ask(&spawner).or_else(|_| {
            spawner = Spawner::current(Some(&spawner))?;
            ask(&spawner)
        })?;
        match answer as i32 {
            id @ 1.. => Ok(Self { spawner, id }),
            error => Err(io::Error::from_raw_os_error(-error)),
        }
    }

    pub fn id(&self) -> libc::pid_t {
        self.id
    }

    pub fn death(&self) -> Option<Fault> {
        Some(match self.spawner.ask(ENQUIRE, self.id.into(), None) {
            Ok(ALIVE) => return None,
            Ok(status @ 0..) => Fault::new(FaultKind::Exit, format_args!("status {status}")),
            Ok(signal) => Fault::new(FaultKind::Crash, format_args!("signal {}", -signal)),
            Err(_) => Fault::new(FaultKind::Crash, "its parent process was killed"),
        })
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // If the spawner is gone, so are its children.
        if self.spawner.host == super::id() {
            let _ = self.spawner.ask(KILL, self.id.into(), None);
        }
    }
}

/// Whether `/proc/self/exe` would reach [`intercept`], and be believed there.
fn can_run_again() -> bool {
    unsafe extern "C" {
        static __ehdr_start: libc::Elf64_Ehdr;
    }
    // SAFETY: the linker maps the header of the object that this code is in, and `getauxval` reads.
    unsafe {
        let headers = (&raw const __ehdr_start).addr() as u64 + __ehdr_start.e_phoff;
        libc::getauxval(libc::AT_PHDR) == headers
            && libc::getauxval(libc::AT_BASE) != 0
            && libc::getauxval(libc::AT_SECURE) == 0
    }
}

pub type Constructor = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char);

/// Turns the process into the spawner, if it was started as one. Each sandboxed function lists this
/// as a constructor, so a program without any has none of this code.
///
/// # Safety
/// Only glibc may call it.
#[inline(never)]
pub unsafe extern "C" fn intercept(
    count: c_int,
    arguments: *const *const c_char,
    environment: *const *const c_char,
) {
    unsafe extern "C" {
        static __init_array_start: [Constructor; 0];
        static __init_array_end: [Constructor; 0];
    }
    // SAFETY: glibc passes `count` C strings. The constructors lie between the two symbols, and
    // those after the first entry for this one have not run.
    unsafe {
        if count != 1 || CStr::from_ptr(*arguments).to_bytes() != NAME.as_bytes() {
            return;
        }
        if !can_run_again() {
            libc::_exit(1);
        }
        crate::runtime::domain_report_to(ptr::null_mut());
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
        let first = std::hint::black_box(&raw const __init_array_start).cast::<Constructor>();
        let size = (&raw const __init_array_end).addr() - first.addr();
        let all = std::slice::from_raw_parts(first, size / size_of::<Constructor>());
        let is_other = |entry: &&Constructor| !ptr::fn_addr_eq(**entry, intercept as Constructor);
        for constructor in all.iter().skip_while(is_other).filter(is_other) {
            constructor(count, arguments, environment);
        }
        let failed = serve().is_err();
        libc::_exit(failed.into())
    }
}

/// Returns when the host has gone. The helpers are then killed by the kernel.
fn serve() -> io::Result<()> {
    // SAFETY: nothing else in this process uses its standard input, which the helpers get anew.
    let mut socket = unsafe { UnixStream::from_raw_fd(check(libc::dup(0))?) };
    // SAFETY: as above.
    check(unsafe { libc::dup2(File::open("/dev/null")?.as_raw_fd(), 0) })?;
    helper::prepare();
    let spawner = process::id();
    while let Some(([request, number], file)) = receive(&socket)? {
        let id = number as libc::pid_t;
        let answer = match (request, file) {
            // SAFETY: this process has one thread.
            (SPAWN, Some(line)) => match check(unsafe { libc::fork() }) {
                Ok(0) => {
                    drop(socket);
                    helper::run(number as usize, line.into(), spawner)
                }
                Ok(child) => child.into(),
                Err(error) => -i64::from(error.raw_os_error().unwrap_or(libc::EAGAIN)),
            },
            (ENQUIRE, _) => status(id, libc::WNOHANG | libc::WNOWAIT)?,
            (KILL, _) if id > 0 => {
                // SAFETY: the process is our child, and has not been reaped.
                unsafe { libc::kill(id, libc::SIGKILL) };
                status(id, 0)?
            }
            // The kernel drops a descriptor for which there is no room.
            _ => -i64::from(libc::EMFILE),
        };
        socket.write_all(&answer.to_ne_bytes())?;
    }
    Ok(())
}

fn status(id: libc::pid_t, flags: c_int) -> io::Result<i64> {
    // SAFETY: zeros are a valid `siginfo_t`, whose fields for a child `waitid` fills in.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        check(libc::waitid(
            libc::P_PID,
            id as u32,
            &mut info,
            libc::WEXITED | flags,
        ))?;
        Ok(match (info.si_pid(), info.si_code) {
            (0, _) => ALIVE,
            (_, libc::CLD_EXITED) => info.si_status().into(),
            _ => -i64::from(info.si_status()),
        })
    }
}
