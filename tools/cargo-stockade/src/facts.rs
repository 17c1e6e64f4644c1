//! What `llvm-passes/report` writes about one program. The format is private to a toolchain.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use stockade_abi::Enumeration;
use stockade_abi::arenas::Arena;

use crate::source;

const SYSROOT: &str = "(std)";
const NO_CRATE: &str = "(unknown)";

/// Numbers of places: a line, then the calls that lead to it. Frames in the sysroot are left out
/// unless there are no others.
pub type Trace = Vec<usize>;

#[derive(Deserialize)]
pub struct Facts {
    pub places: Vec<Place>,
    /// The analysis took all the steps that it was allowed.
    pub out_of_budget: bool,
    pub objects: Vec<Object>,
    pub operations: Vec<Operation>,
    pub foreign_calls: Vec<ForeignCall>,
    pub assembly: Vec<Trace>,
    pub checks: Vec<Trace>,
}

#[derive(Clone, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: PathBuf,
    pub line: usize,
    /// In characters from 1, or 0 if unknown.
    pub column: usize,
    #[serde(rename = "crate")]
    pub krate: String,
    pub sysroot: bool,
}

#[derive(Clone, Copy, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Heap,
    Stack,
    Static,
}

#[derive(Clone, Copy, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Written,
    Foreign,
    Exposed,
    Crowded,
    Merged,
}

#[derive(Deserialize)]
pub struct Object {
    pub kind: Kind,
    /// Empty unless it is a static.
    pub symbol: String,
    pub made: Trace,
    /// `None` unless it is unsafe.
    pub cause: Option<Cause>,
    /// A suspect pointer may write it, or untrusted code indexes it or sets its length, at `used`.
    pub held: bool,
    /// Where it is if it is unsafe: an arena, or the first of a pair. A static has none.
    pub arena: Option<String>,
    /// The symbol of the function that is to blame, if one is.
    pub within: String,
    /// The calls that carry it from its allocation to `origin`, or else to `used`.
    pub route: Vec<Trace>,
    pub origin: Trace,
    pub used: Trace,
}

#[derive(Deserialize)]
pub struct Operation {
    #[serde(rename = "crate")]
    pub krate: String,
    pub at: Trace,
}

#[derive(Deserialize)]
pub struct ForeignCall {
    /// `None` for a call through a pointer.
    pub symbol: Option<String>,
    pub gated: bool,
    pub at: Trace,
}

/// An object in unsafe memory, and the chain of lines that put it there.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moved {
    pub kind: Kind,
    pub name: Option<String>,
    #[serde(rename = "crate")]
    pub krate: String,
    pub cause: Cause,
    pub arena: Option<String>,
    /// The function to blame where no line is.
    pub within: Option<String>,
    pub chain: Vec<Step>,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    pub role: Role,
    pub at: Place,
}

#[derive(Clone, Copy, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Allocated,
    Called,
    Passed,
    Untrusted,
    Written,
    Foreign,
    Exposed,
}

impl Facts {
    pub fn read(path: &Path) -> Result<Facts> {
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn frames(&self, trace: &[usize]) -> impl Iterator<Item = &Place> {
        trace.iter().filter_map(|&number| self.places.get(number))
    }

    pub fn place(&self, trace: &[usize]) -> Option<&Place> {
        self.frames(trace).next()
    }

    /// The crate that makes the object. Without full debug information, a static has only its path.
    pub fn owner(&self, object: &Object) -> String {
        let path = demangle(&object.symbol).unwrap_or_default();
        let is_known = |name| self.places.iter().any(|at| !at.sysroot && at.krate == name);
        match (
            self.place(&object.made),
            path.trim_start_matches('<').split_once("::"),
        ) {
            (None, Some((name, _))) if is_known(name) => name.into(),
            (None, Some(("std" | "core" | "alloc", _))) => SYSROOT.into(),
            (place, _) => crate_at(place).into(),
        }
    }

    /// The calls outside std that carry the object, with those that were inlined.
    fn calls_on_the_way(&self, object: &Object) -> impl Iterator<Item = &Place> {
        let goal = [&object.origin, &object.used]
            .into_iter()
            .find(|trace| !trace.is_empty());
        // A call that surrounds the allocation as well is not on the way from it.
        let inlined = |trace: &Trace| -> Trace {
            let outer = trace.iter().skip(1).rev().copied();
            outer.filter(|call| !object.made.contains(call)).collect()
        };
        let mut calls = Trace::new();
        for trace in &object.route {
            calls.extend(inlined(trace).iter().chain(trace.first()));
        }
        calls.extend(goal.map(inlined).unwrap_or_default());
        let places = calls.into_iter().filter_map(|call| self.places.get(call));
        places.filter(|at| !at.sysroot)
    }

    /// `None` unless the object is unsafe. The chain shows the first `callers` calls that lead to the
    /// allocation.
    pub fn moved(&self, object: &Object, callers: usize) -> Option<Moved> {
        let cause = object.cause?;
        let used = match cause {
            Cause::Written => Some(Role::Written),
            Cause::Foreign => Some(Role::Foreign),
            Cause::Exposed => Some(Role::Exposed),
            Cause::Crowded | Cause::Merged => None,
        };
        let mut made = self.frames(&object.made);
        let mut steps = vec![(Some(Role::Allocated), made.next())];
        steps.extend(
            made.take(callers)
                .map(|call| (Some(Role::Called), Some(call))),
        );
        for call in self.calls_on_the_way(object) {
            if steps.iter().all(|(_, earlier)| *earlier != Some(call)) {
                steps.push((Some(Role::Passed), Some(call)));
            }
        }
        steps.push((Some(Role::Untrusted), self.place(&object.origin)));
        steps.push((used, self.place(&object.used)));
        let steps = steps.into_iter().filter_map(|(role, at)| role.zip(at));
        let chain = steps
            .map(|(role, at)| Step {
                role,
                at: at.clone(),
            })
            .collect();
        let within = demangle(&object.within).filter(|_| self.place(&object.used).is_none());
        Some(Moved {
            kind: object.kind,
            name: demangle(&object.symbol),
            krate: self.owner(object),
            cause,
            arena: object.arena.clone(),
            within,
            chain,
        })
    }
}

pub fn crate_at(place: Option<&Place>) -> &str {
    match place {
        Some(place) if place.sysroot => SYSROOT,
        Some(place) if !place.krate.is_empty() => &place.krate,
        _ => NO_CRATE,
    }
}

pub fn is_outside_std(krate: &str) -> bool {
    ![SYSROOT, NO_CRATE].contains(&krate)
}

fn demangle(symbol: &str) -> Option<String> {
    let name = format!("{:#}", rustc_demangle::demangle(symbol));
    (!name.is_empty()).then(|| without_generics(&name))
}

/// Generic arguments can make a name fill the screen.
fn without_generics(name: &str) -> String {
    let (mut short, mut depth, mut previous) = (String::new(), 0, ' ');
    for next in name.chars() {
        match next {
            '<' if depth > 0 || previous.is_alphanumeric() || previous == ':' => {
                short.truncate(short.trim_end_matches(':').len());
                depth += 1;
            }
            '>' if depth > 0 && previous != '-' => depth -= 1,
            _ if depth == 0 => short.push(next),
            _ => {}
        }
        previous = next;
    }
    short
}

impl Cause {
    pub fn reason(self) -> &'static str {
        match self {
            Cause::Written => "it may be written or freed through an untrusted pointer",
            Cause::Foreign => "foreign code can reach it",
            Cause::Exposed => "its address may come back from an integer",
            Cause::Crowded => "it shares a pointer with more objects than the analysis follows",
            Cause::Merged => "it is stored among objects that the analysis could not keep apart",
        }
    }
}

impl Moved {
    pub fn reason(&self) -> String {
        let reason = self.cause.reason();
        match &self.within {
            Some(function) => format!("{reason}, in `{function}`"),
            None => reason.into(),
        }
    }

    pub fn whereabouts(&self) -> Option<String> {
        let arena = self.arena.as_deref()?;
        Some(match arena == Arena::C.name() {
            true => format!("it is in the arena `{arena}`"),
            false => {
                format!("it is in the arena `{arena}`, or in `{arena}-data` if it is plain data")
            }
        })
    }

    pub fn title(&self) -> String {
        match &self.name {
            Some(name) => format!("the static `{name}` is in unsafe memory"),
            None => format!("a {} is in unsafe memory", self.kind.noun()),
        }
    }
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Kind::Heap => "heap object",
            Kind::Stack => "stack slot",
            Kind::Static => "static",
        }
    }
}

impl Role {
    pub fn label(self) -> &'static str {
        match self {
            Role::Allocated => "allocated here",
            Role::Called => "during this call",
            Role::Passed => "it passes through this call",
            Role::Untrusted => "this unsafe operation makes a pointer to it untrusted",
            Role::Written => "written or freed here",
            Role::Foreign => "handed to foreign code here",
            Role::Exposed => "its address becomes an integer here",
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", source::shown(&self.file), self.line)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_keeps_its_type_and_trait_without_their_arguments() {
        let long = "<a::B<fn() -> c::D<u8>> as e::F<u8>>::g::<h::I>::{closure#0}";
        assert_eq!(
            super::without_generics(long),
            "<a::B as e::F>::g::{closure#0}"
        );
    }
}
