//! Tells the user which libraries run unconfined on a system without protection keys.

use super::library::{self, CodeAddress, file_name};
use super::{GatedTarget, gated_targets};
use crate::domain::report::is_helper;
use crate::keys;
use crate::lock::lock;
use crate::memory::image::IMAGE;
use crate::report::{self, c_text, refuse_to_run, say};
use crate::startup::POLICY;
use crate::sys::section;
use core::fmt::{self, Display, Formatter};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const SLOTS: usize = 4096;
/// Turns a target's address into the byte offset of the first slot to try.
pub const OFFSET_MASK: usize = (SLOTS - 1) * size_of::<usize>();

/// The targets that have been dealt with: a hash set, which the forward gate searches.
pub static ANNOUNCED: [AtomicUsize; SLOTS] = [const { AtomicUsize::new(0) }; _];
static ANNOUNCED_COUNT: AtomicUsize = AtomicUsize::new(0);

const REASON: &str = "this system has no memory protection keys";

enum Origin<'a> {
    File(&'a str),
    /// Part of the executable, with the name of its crate or function if it is called directly.
    Linked(Option<&'a str>),
    Generated,
}

impl Origin<'_> {
    fn of(target: usize) -> Self {
        if section!("stockade_runtime").contains(target) {
            return Self::File("libc.so.6");
        }
        if IMAGE.contains(target) {
            let entry = gated_targets().find(|it| it.address == target);
            // SAFETY: the gate pass emits constant C strings.
            return Self::Linked(entry.and_then(|entry| unsafe { c_text(entry.name) }));
        }
        // SAFETY: the loader keeps the name while the library is loaded.
        let path = |info: libc::Dl_info| unsafe { c_text(info.dli_fname) };
        let file = CodeAddress(target).lookup().and_then(path).map(file_name);
        file.map_or(Self::Generated, Self::File)
    }

    fn is_accepted(&self) -> bool {
        match *self {
            Self::File(file) => POLICY.accepts_file(file),
            Self::Linked(Some(name)) => POLICY.accepts_symbol(name),
            // Any of the linked libraries could be behind a pointer.
            Self::Linked(None) => {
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
            Self::File(file) => file,
            Self::Linked(Some(name)) => name.split('_').find(|w| !w.is_empty()).unwrap_or(name),
            Self::Linked(None) => "linked",
            Self::Generated => "generated",
        };
        report::hash(name, 0)
    }

    fn refuse(&self) -> ! {
        say!("error: {self} cannot be confined, which the policy requires: {REASON}");
        refuse_to_run()
    }
}

impl Display for Origin<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::File(file) => f.write_str(file),
            Self::Linked(Some(name)) => write!(f, "the statically linked library of `{name}`"),
            Self::Linked(None) => f.write_str("a statically linked library"),
            Self::Generated => f.write_str("code generated at run time"),
        }
    }
}

/// The forward gate calls this, with its target in the last argument, before the first call of it.
pub extern "C" fn announce(_: usize, _: usize, _: usize, target: usize) {
    // The pass gates std's own call of `exit`, for the sake of the libraries' exit handlers.
    let is_exit = target == libc::exit as *const () as usize;
    let origin = Origin::of(target);
    if !is_exit && !origin.is_accepted() {
        if POLICY.require_keys {
            origin.refuse();
        }
        if !is_helper() && report::is_new(origin.identity()) {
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
