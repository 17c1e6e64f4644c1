//! The allocations that the user's own crates make, which is what a report leads with.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::facts::{Facts, Kind, Object, Place};

/// From the least protected to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Unsafe,
    Held,
    Safe,
}

impl Class {
    pub const ALL: [Class; 3] = [Class::Safe, Class::Held, Class::Unsafe];

    fn of(object: &Object) -> Class {
        match (object.cause, object.held) {
            (Some(_), _) => Class::Unsafe,
            (None, true) => Class::Held,
            (None, false) => Class::Safe,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Class::Safe => "safe",
            Class::Held => "held",
            Class::Unsafe => "unsafe",
        }
    }
}

/// A line that allocates on the heap, judged by the least protected object that it makes.
#[derive(Serialize)]
pub struct Allocation {
    pub at: Place,
    pub class: Class,
    /// Why it is unsafe.
    pub reason: Option<String>,
}

/// The least protected come first.
pub fn allocations(facts: &Facts, own_crates: &BTreeSet<String>) -> Vec<Allocation> {
    let mut worst = BTreeMap::new();
    for object in facts.objects.iter().filter(|it| it.kind == Kind::Heap) {
        let is_own = |at: &&Place| !at.sysroot && own_crates.contains(&at.krate);
        if let Some(at) = facts.place(&object.made).filter(is_own) {
            let known = worst.entry((&at.file, at.line)).or_insert((at, object));
            // An object with a line to blame explains more than one that was only merged.
            let rank = |it: &Object| (Class::of(it), it.cause);
            if rank(object) < rank(known.1) {
                *known = (at, object);
            }
        }
    }
    let describe = |(at, object): (&Place, &Object)| Allocation {
        at: at.clone(),
        class: Class::of(object),
        reason: object.cause.map(|cause| cause.reason().into()),
    };
    let mut all: Vec<_> = worst.into_values().map(describe).collect();
    all.sort_by_key(|it| it.class);
    all
}
