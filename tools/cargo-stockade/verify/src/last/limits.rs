//! Finds the *limits* of a function: the values that are 0 unless a condition holds. An index that
//! is below one shows that the condition does.

use std::collections::{HashMap, HashSet};

use super::guards::{Bound, Guards};
use super::sum::Sum;
use crate::ir::{Function, Id, Kind, Module};

pub struct Limit {
    /// What holds unless it is 0.
    pub bounds: Vec<Bound>,
    pub largest: u64,
}

pub fn find(module: &Module, function: &Function) -> HashMap<Id, Limit> {
    let chosen = |id| Some((id, chosen(module, id)?));
    let mut limits: HashMap<Id, Limit> = function.instructions().filter_map(chosen).collect();
    if limits.is_empty() {
        return limits;
    }
    let is_phi = |id: &Id| !module.values[*id].from.is_empty();
    let phis_by_block: Vec<Vec<Id>> = (function.blocks.iter())
        .map(|block| block.instructions.iter().copied().filter(is_phi).collect())
        .collect();
    let with_block = phis_by_block.iter().enumerate();
    let search = Search {
        module,
        limits: &limits,
        blocks: with_block
            .flat_map(|(block, phis)| phis.iter().map(move |&phi| (phi, block)))
            .collect(),
    };
    let mut merged = Vec::new();
    for phis in &phis_by_block {
        for &limit in phis {
            let for_each_base = phis.iter().filter_map(|&base| search.merged(limit, base));
            let all = for_each_base.reduce(|mut all, next| {
                all.bounds.extend(next.bounds);
                all
            });
            merged.extend(all.map(|it| (limit, it)));
        }
    }
    limits.extend(merged);
    limits
}

/// For a select between a number and 0.
fn chosen(module: &Module, value: Id) -> Option<Limit> {
    let Kind::Merge(sides) = module.kind(value) else {
        return None;
    };
    let choice = module.values[value].chosen_by?;
    let largest = module.integer(sides[0])? as u64;
    (module.integer(sides[1])? == 0).then(|| Limit {
        bounds: Guards::without_limits(module).bounds(choice, true),
        largest,
    })
}

struct Search<'a> {
    module: &'a Module,
    limits: &'a HashMap<Id, Limit>,
    /// The block of each phi.
    blocks: HashMap<Id, usize>,
}

impl Search<'_> {
    /// For a phi that gets a limit for `base` whenever that phi gets a value.
    fn merged(&self, limit: Id, base: Id) -> Option<Limit> {
        let (mut seen, mut pending) = (HashSet::new(), vec![(limit, base)]);
        let (mut region, mut most, mut largest) = (None, 0, 0);
        while let Some((limit, base)) = pending.pop() {
            if let Some(chosen) = self.limits.get(&limit) {
                let (start, offset) = chosen.bounds.iter().find_map(|bound| {
                    let start = Sum::of(self.module, base).minus(&bound.value);
                    let is_region = self.module.is_region_base(start.only_term()?);
                    (is_region && start.constant == 0).then_some((start, bound.most?))
                })?;
                region = Some(start);
                (most, largest) = (most.max(offset), largest.max(chosen.largest));
            } else if self.blocks.get(&limit)? != self.blocks.get(&base)? {
                return None;
            } else if seen.insert((limit, base)) {
                for &from in &self.module.values[limit].from {
                    let incoming = |phi| self.module.incoming(phi, from);
                    pending.push((incoming(limit)?, incoming(base)?));
                }
            }
        }
        let value = Sum::of(self.module, base).minus(&region?);
        let most = Some(most);
        Some(Limit {
            bounds: vec![Bound { value, most }],
            largest,
        })
    }
}
