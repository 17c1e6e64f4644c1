//! What taking one side of a branch says about values.

use std::collections::HashSet;

use super::sum::Sum;
use crate::ir::{Id, Kind, Logic, Module};

/// As an unsigned number, `value` is at most `most`, if that is known.
#[derive(Clone)]
pub struct Bound {
    pub value: Sum,
    pub most: Option<u64>,
}

pub fn bounds(module: &Module, condition: Id, holds: bool) -> Vec<Bound> {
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
            both.flat_map(|it| bounds(module, it, holds)).collect()
        }
        (Logic::Below, true) if let Some((choice, limit)) = number_or_zero(module, right) => {
            let mut both = bounds(module, choice, true);
            both.extend(bounded(module, left, limit.checked_sub(1)));
            both
        }
        (Logic::Below, true) => bounded(module, left, number(right).map(|it| it.wrapping_sub(1))),
        (Logic::Below, false) => bounded(module, right, number(left)),
        (Logic::AtMost, true) => bounded(module, left, number(right)),
        (Logic::AtMost, false) => bounded(module, right, number(left).map(|it| it.wrapping_sub(1))),
        (Logic::Equal, true) if let Some(bound) = remembered(module, left, right) => vec![bound],
        (Logic::Equal, true) | (Logic::Unequal, false) => bounded(module, left, number(right)),
        _ => Vec::new(),
    }
}

/// How far into the region `value` is, given that it equals `known`. That must be loaded from a local
/// which only ever gets the region's base, or an address that a comparison has put in the region.
fn remembered(module: &Module, value: Id, known: Id) -> Option<Bound> {
    let &Kind::Load(local) = module.kind(known) else {
        return None;
    };
    let as_base = |id| {
        let sum = Sum::of(module, id);
        let is_base = sum.constant == 0 && module.is_region_base(sum.only_term()?);
        is_base.then_some(sum)
    };
    let (mut base, mut most) = (None, 0);
    for &stored in module.values[local].stored.as_ref()? {
        let (Kind::Merge(sides), Some(choice)) =
            (module.kind(stored), module.values[stored].chosen_by)
        else {
            base = Some(as_base(stored)?);
            continue;
        };
        let offset = Sum::of(module, sides[0]).minus(&as_base(sides[1])?);
        let found = bounds(module, choice, true);
        most = most.max(found.iter().find(|it| it.value == offset)?.most?);
    }
    Some(Bound {
        value: Sum::of(module, value).minus(&base?),
        most: Some(most),
    })
}

/// If `value` is 0 unless a condition holds, that condition and the number that it is then.
fn number_or_zero(module: &Module, value: Id) -> Option<(Id, u64)> {
    let Kind::Merge(sides) = module.kind(value) else {
        return None;
    };
    let choice = module.values[value].chosen_by?;
    let number = module.integer(sides[0])? as u64;
    (module.integer(sides[1])? == 0).then_some((choice, number))
}

/// Whether some bound passes `test`, for each way in which the condition can have been computed.
/// The optimiser may carry the result of a test to a later block in a phi.
pub fn always_has(
    module: &Module,
    condition: Id,
    holds: bool,
    test: impl Fn(&Bound) -> bool,
) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![condition]);
    while let Some(next) = pending.pop() {
        match module.kind(next) {
            Kind::Merge(incoming) if seen.insert(next) => pending.extend(incoming),
            Kind::Merge(_) => {}
            &Kind::Integer(known) if (known != 0) != holds => {}
            _ if bounds(module, next, holds).iter().any(&test) => {}
            _ => return false,
        }
    }
    true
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
