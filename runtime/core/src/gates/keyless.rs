//! Tells the user which libraries run unconfined on a system without protection keys.

use super::targets::{CONFINED_TEXT, GatedTarget, gated_targets, site_of};
use crate::system::executable::IMAGE;
use crate::system::keys;
use crate::system::library::{self, CodeAddress, file_name};
use crate::system::lock::lock;
use crate::system::policy::POLICY;
use crate::system::print::{self, c_text, refuse_to_run, say};
use crate::system::report::Site;
use crate::system::sys::bounds;
use core::fmt::{self, Display, Formatter};
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use stockade_abi::section;

const SLOTS: usize = 4096;
/// Turns a target's address into the byte offset of the first slot to try.
pub const OFFSET_MASK: usize = (SLOTS - 1) * size_of::<usize>();

/// The targets that have been dealt with: a hash set, which the forward gate searches.
pub static ANNOUNCED: [AtomicUsize; SLOTS] = [const { AtomicUsize::new(0) }; _];
static ANNOUNCED_COUNT: AtomicUsize = AtomicUsize::new(0);

static IS_SILENT: AtomicBool = AtomicBool::new(false);

const LIBC: &str = "libc.so.6";
const REASON: &str = "this system has no memory protection keys";

enum Origin<'a> {
    /// The C library, the vDSO or a hook: what every program calls, and std with it.
    System,
    /// A function that needs no confinement.
    Pure,
    File(&'a str),
    /// Part of the executable that is called directly, with the name of its crate or function.
    Linked(&'a str),
    /// Part of the executable that is only called through pointers.
    Unnamed(CodeAddress),
    Generated,
}

/// glibc links these few functions into the executable.
fn is_stub_of_libc(target: usize) -> bool {
    unsafe extern "C" {
        fn at_quick_exit(handler: extern "C" fn()) -> core::ffi::c_int;
    }
    let stubs = [
        libc::atexit as *const (),
        at_quick_exit as _,
        libc::pthread_atfork as _,
    ];
    stubs.contains(&(target as *const ()))
}

/// These take the gate for the sake of the handlers that libraries have registered, and such a
/// library is named when it is called.
fn only_runs_handlers(target: usize) -> bool {
    unsafe extern "C" {
        fn quick_exit(status: core::ffi::c_int) -> !;
    }
    let functions = [
        libc::exit as *const (),
        quick_exit as _,
        libc::fork as _,
        libc::forkpty as _,
        libc::daemon as _,
    ];
    functions.contains(&(target as *const ()))
}

/// std brings its own versions of these functions of libm, which write no memory.
fn is_arithmetic_of_std(target: usize) -> bool {
    unsafe extern "C" {
        static stockade_arithmetic: [usize; 32];
    }
    // SAFETY: the table is constant.
    unsafe { stockade_arithmetic.contains(&target) }
}

// A weak reference links nothing in that the program does not use.
core::arch::global_asm!(
    r#".pushsection .data.rel.ro.stockade_arithmetic, "aw", @progbits
    .balign 8
    .globl stockade_arithmetic
    .hidden stockade_arithmetic
    stockade_arithmetic:
    .irp name, cbrt, ceil, copysign, fabs, fdim, floor, fma, fmax, fmaximum, fmin, fminimum, fmod, rint, round, sqrt, trunc
    .weak \name, \name\()f
    .quad \name, \name\()f
    .endr
    .popsection"#
);

/// The function that an entry of the PLT stands for, in an executable with a fixed address.
fn behind_plt(target: usize) -> Option<usize> {
    let name = CodeAddress(target)
        .lookup()
        .filter(|it| it.dli_saddr as usize == target)?
        .dli_sname;
    let mut is_own = false;
    // SAFETY: the loader gives a C string.
    let text = unsafe { c_text(name) }?.as_bytes();
    library::for_each(&mut |it| is_own |= it.path.is_empty() && it.dynamic().defines(text));
    // SAFETY: as above.
    let found = (!is_own).then(|| unsafe { libc::dlsym(libc::RTLD_NEXT, name) })?;
    (!found.is_null()).then_some(found as usize)
}

/// The gated call that is being announced.
fn calling_site() -> Option<&'static Site> {
    const RELATIVE_CALL: u8 = 0xe8;
    let mut frames = [0usize; 16];
    // SAFETY: the length is the array's.
    unsafe { libc::backtrace(frames.as_mut_ptr().cast(), frames.len() as i32) };
    let after = frames.into_iter().find(|&at| CONFINED_TEXT.contains(at))?;
    // SAFETY: a return address follows a call, in code that can be read.
    let [RELATIVE_CALL, distance @ ..] = (unsafe { *(after as *const [u8; 5]).sub(1) }) else {
        return None;
    };
    site_of(after.wrapping_add_signed(i32::from_le_bytes(distance) as isize))
}

impl Origin<'_> {
    fn of(target: usize) -> Self {
        if bounds!(section!(runtime_text)).contains(target) || is_stub_of_libc(target) {
            return Self::System;
        }
        if IMAGE.contains(target) {
            if is_arithmetic_of_std(target) {
                return Self::Pure;
            }
            if let Some(function) = behind_plt(target) {
                return Self::of(function);
            }
            let entry = gated_targets().find(|it| it.address == target);
            // SAFETY: the gate pass emits constant C strings.
            let name = entry.and_then(|entry| unsafe { c_text(entry.name) });
            return name.map_or(Self::Unnamed(CodeAddress(target)), Self::Linked);
        }
        // SAFETY: the loader keeps the name while the library is loaded.
        let path = |info: libc::Dl_info| unsafe { c_text(info.dli_fname) };
        match CodeAddress(target).lookup().and_then(path) {
            Some(path) if library::is_system(path) && !POLICY.accepts_file(file_name(path)) => {
                Self::System
            }
            Some(path) => Self::File(file_name(path)),
            None => Self::Generated,
        }
    }

    fn is_accepted(&self) -> bool {
        match *self {
            Self::Pure => true,
            Self::System => !POLICY.require_keys || POLICY.accepts_file(LIBC),
            Self::File(file) => POLICY.accepts_file(file),
            Self::Linked(name) => POLICY.accepts_symbol(name),
            // Any of the linked libraries could be behind a pointer.
            Self::Unnamed(_) => {
                let linked = || gated_targets().filter(|it| IMAGE.contains(it.address));
                let origins = || linked().map(|it| Self::of(it.address));
                let mut named = origins()
                    .filter(|it| matches!(it, Self::Linked(_)))
                    .peekable();
                named.peek().is_some() && named.all(|origin| origin.is_accepted())
            }
            Self::Generated => false,
        }
    }

    /// Equal for the functions of one library, as far as their names show it.
    fn identity(&self) -> usize {
        let name = match *self {
            Self::System | Self::Pure => LIBC,
            Self::File(file) => file,
            Self::Linked(name) => name.split('_').find(|w| !w.is_empty()).unwrap_or(name),
            Self::Unnamed(_) => "linked",
            Self::Generated => "generated",
        };
        print::hash(name, 0)
    }

    fn refuse(&self) -> ! {
        say!("error: {self} cannot be confined, which the policy requires: {REASON}");
        refuse_to_run()
    }
}

impl Display for Origin<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::System | Self::Pure => f.write_str(LIBC),
            Self::File(file) => f.write_str(file),
            Self::Linked(name) => write!(f, "the statically linked library of `{name}`"),
            Self::Unnamed(code) => write!(f, "the statically linked code at {code}"),
            Self::Generated => f.write_str("code generated at run time"),
        }?;
        let is_nameless = matches!(self, Self::Unnamed(_) | Self::Generated);
        let site = is_nameless.then(calling_site).flatten();
        site.map_or(Ok(()), |site| write!(f, " (called at {site})"))
    }
}

/// Ends the warnings, in a process that is itself what confines its libraries.
pub fn silence() {
    IS_SILENT.store(true, Relaxed);
}

/// The forward gate calls this, with its target in the last argument, before the first call of it.
pub extern "C" fn announce(_: usize, _: usize, _: usize, target: usize) {
    let origin = Origin::of(target);
    if !only_runs_handlers(target) && !origin.is_accepted() {
        if POLICY.require_keys {
            origin.refuse();
        }
        if !IS_SILENT.load(Relaxed) && print::is_new(origin.identity()) {
            say!("warning: {origin} is not confined: {REASON}");
        }
    }
    remember(target);
}

fn remember(target: usize) {
    let _locked = lock();
    // A search ends at an empty slot, so the set must never fill up.
    if ANNOUNCED_COUNT.fetch_add(1, Relaxed) == SLOTS * 3 / 4 {
        ANNOUNCED.iter().for_each(|slot| slot.store(0, Relaxed));
        ANNOUNCED_COUNT.store(1, Relaxed);
    }
    let (before, after) = ANNOUNCED.split_at((target & OFFSET_MASK) / size_of::<usize>());
    if let Some(slot) = after.iter().chain(before).find(|it| it.load(Relaxed) == 0) {
        slot.store(target, Relaxed);
    }
}

/// Under `ffi=require`, does not start a program that could call an unconfined library.
pub fn refuse_if_required() {
    if keys::available() || !POLICY.require_keys {
        return;
    }
    let vet = |origin: Origin| {
        if !origin.is_accepted() {
            origin.refuse();
        }
    };
    for &GatedTarget { address, .. } in gated_targets() {
        match address {
            0 => library::for_each(&mut |library| {
                if !library.path.is_empty() && !library.is_system() {
                    vet(Origin::File(file_name(library.path)));
                }
            }),
            _ => vet(Origin::of(address)),
        }
    }
}
