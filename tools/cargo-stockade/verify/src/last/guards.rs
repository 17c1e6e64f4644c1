//! What taking one side of a branch says about values.

use std::collections::{HashMap, HashSet};

use super::limits::{self, Limit};
use super::sum::Sum;
use crate::ir::{Function, Id, Kind, Logic, Module};

/// As an unsigned number, `value` is at most `most`, if that is known.
#[derive(Clone)]
pub struct Bound {
    pub value: Sum,
    pub most: Option<u64>,
}

pub struct Guards<'a> {
    module: &'a Module,
    limits: HashMap<Id, Limit>,
}

impl<'a> Guards<'a> {
    pub fn of(module: &'a Module, function: &Function) -> Self {
        let limits = limits::find(module, function);
        Self { module, limits }
    }

    pub fn without_limits(module: &'a Module) -> Self {
        let limits = HashMap::new();
        Self { module, limits }
    }

    pub fn bounds(&self, condition: Id, holds: bool) -> Vec<Bound> {
        let module = self.module;
        if let &Kind::NullTest { pointer, is_null } = module.kind(condition) {
            return if is_null == holds {
                bounded(module, pointer, Some(0))
            } else {
                Vec::new()
            };
        }
        let Some((logic, [left, right])) = module.values[condition].logic else {
            return Vec::new();
        };
        let number = |value| module.integer(value).map(|it| it as u64);
        match (logic, holds) {
            (Logic::And, true) | (Logic::Or, false) => {
                let both = [left, right].into_iter();
                both.flat_map(|it| self.bounds(it, holds)).collect()
            }
            (Logic::Below, true) if let Some(limit) = self.limits.get(&right) => {
                let mut both = limit.bounds.clone();
                both.extend(bounded(module, left, limit.largest.checked_sub(1)));
                both
            }
            (Logic::Below, true) => {
                bounded(module, left, number(right).map(|it| it.wrapping_sub(1)))
            }
            (Logic::Below, false) => bounded(module, right, number(left)),
            (Logic::AtMost, true) => bounded(module, left, number(right)),
            (Logic::AtMost, false) => {
                bounded(module, right, number(left).map(|it| it.wrapping_sub(1)))
            }
            (Logic::Equal, true) | (Logic::Unequal, false) => bounded(module, left, number(right)),
            _ => Vec::new(),
        }
    }

    /// Whether some bound passes `test`, for each way in which the condition can have been computed.
    /// The optimiser may carry the result of a test to a later block in a phi.
    pub fn always_has(&self, condition: Id, holds: bool, test: impl Fn(&Bound) -> bool) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![condition]);
        while let Some(next) = pending.pop() {
            match self.module.kind(next) {
                Kind::Merge(incoming) if seen.insert(next) => pending.extend(incoming),
                Kind::Merge(_) => {}
                &Kind::Integer(known) if (known != 0) != holds => {}
                _ if self.bounds(next, holds).iter().any(&test) => {}
                _ => return false,
            }
        }
        true
    }
}

/// No operand of a bitwise `or` exceeds the result.
fn bounded(module: &Module, value: Id, most: Option<u64>) -> Vec<Bound> {
    match module.values[value].logic {
        Some((Logic::Or, both)) => both
            .iter()
            .flat_map(|&it| bounded(module, it, most))
            .collect(),
        _ => vec![Bound {
            value: Sum::of(module, value),
            most,
        }],
    }
}
