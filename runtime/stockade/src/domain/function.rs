//! The list of sandboxed functions.

use super::guest::Serving;
use super::{Domain, Fault};
use std::iter;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub type Serve = fn(&mut Serving) -> Result<(), Fault>;

/// Messages name a function by its number, which is the same in every process of one executable.
pub struct Function {
    pub(super) domain: &'static Domain,
    pub(super) serve: Serve,
    number: AtomicUsize,
    next: OnceLock<&'static Function>,
}

static FIRST: OnceLock<&Function> = OnceLock::new();

fn all() -> impl Iterator<Item = &'static Function> {
    iter::successors(FIRST.get().copied(), |function| {
        function.next.get().copied()
    })
}

impl Function {
    pub const fn new(domain: &'static Domain, serve: Serve) -> Self {
        Self {
            domain,
            serve,
            number: AtomicUsize::new(usize::MAX),
            next: OnceLock::new(),
        }
    }

    /// Each function has a constructor that calls this, ahead of the program's own constructors.
    pub fn register(&'static self) {
        let last = all().last();
        self.number
            .store(last.map_or(0, |last| last.number() + 1), Relaxed);
        last.map_or(&FIRST, |last| &last.next).get_or_init(|| self);
    }

    pub(super) fn number(&self) -> usize {
        self.number.load(Relaxed)
    }

    pub(super) fn numbered(number: usize) -> Result<&'static Self, Fault> {
        all()
            .nth(number)
            .ok_or_else(|| Fault::invalid("an unknown function"))
    }
}
