//! Finds the nested calls that would wait for each other for ever.

use super::{Domain, Fault, FaultKind};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::{iter, ptr};

/// The domains in which a thread's calls are in progress, innermost first.
pub struct Chain<'a> {
    domain: &'static Domain,
    outer: Option<&'a Chain<'a>>,
}

impl<'a> Chain<'a> {
    pub fn new(domain: &'static Domain, outer: Option<&'a Chain<'a>>) -> Self {
        Self { domain, outer }
    }
}

struct Wait {
    thread: ThreadId,
    held: Vec<&'static Domain>,
    wanted: &'static Domain,
}

/// A thread that holds no instance blocks nobody, and is not listed.
static WAITS: Mutex<Vec<Wait>> = Mutex::new(Vec::new());

/// Lists the thread as waiting, until it is dropped.
pub struct Waiting(ThreadId);

impl Waiting {
    pub fn begin(wanted: &'static Domain, chain: &Chain) -> Result<Self, Fault> {
        let thread = thread::current().id();
        let held = iter::successors(Some(chain), |link| link.outer);
        let held = held.map(|link| link.domain).collect();
        let mut waits = WAITS.lock().unwrap_or_else(PoisonError::into_inner);
        waits.push(Wait {
            thread,
            held,
            wanted,
        });
        if stuck(&waits).iter().any(|wait| wait.thread == thread) {
            waits.pop();
            return Err(Fault::new(FaultKind::Deadlock, ""));
        }
        Ok(Self(thread))
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let mut waits = WAITS.lock().unwrap_or_else(PoisonError::into_inner);
        waits.retain(|wait| wait.thread != self.0);
    }
}

/// The largest set of waits in which every wanted instance is held by a member of the set.
fn stuck(waits: &[Wait]) -> Vec<&Wait> {
    let mut stuck: Vec<&Wait> = waits.iter().collect();
    loop {
        let can_go_on = |wait: &&Wait| {
            let held = stuck.iter().flat_map(|other| &other.held);
            held.filter(|&&domain| ptr::eq(domain, wait.wanted)).count()
                < wait.wanted.most_instances
        };
        match stuck.iter().position(can_go_on) {
            Some(index) => stuck.swap_remove(index),
            None => return stuck,
        };
    }
}
