//! Walks back from a write in the final IR, looking on every path for what confines it.

use std::collections::{HashMap, HashSet};

use stockade_abi::symbol;

use super::guards::{Bound, Guards};
use super::sum::Sum;
use crate::effects::{Extent, Write};
use crate::ir::{Function, Id, Kind, Logic, Module};

const GUARD: u64 = stockade_abi::layout::GUARD as u64;
const MOST_STATES: usize = 10_000;

pub enum Proof {
    /// Every byte lies in the region, on its guard, in a known variable or in a checked range.
    Exact,
    /// Every path tests an address that is computed from the same values.
    Loose,
    None,
}

/// The bytes that are written. A free has no length.
#[derive(Clone)]
struct Range {
    start: Sum,
    length: Option<Sum>,
}

impl Range {
    /// `None` unless the two ranges differ only by constants.
    fn is_within(&self, start: &Sum, length: Sum) -> Option<bool> {
        let skipped = self.start.clone().minus(start).number()?;
        let spare = length.minus(self.length.as_ref()?).number()?;
        Some((0..=spare).contains(&skipped))
    }
}

pub struct Prover<'a> {
    module: &'a Module,
    function: &'a Function,
    guards: Guards<'a>,
}

impl<'a> Prover<'a> {
    pub fn new(module: &'a Module, function: &'a Function) -> Self {
        Prover {
            module,
            function,
            guards: Guards::of(module, function),
        }
    }

    /// The write is instruction number `index` of block number `block`.
    pub fn prove(&self, block: usize, index: usize, write: &Write) -> Proof {
        let length = match write.extent {
            Extent::Bytes(bytes) => Some(Sum::from(bytes as i64)),
            Extent::Counted(count) => Some(Sum::of(self.module, count)),
            Extent::Block | Extent::Unknown => None,
        };
        let bytes = length.as_ref().and_then(Sum::number);
        let range = Range {
            start: Sum::of(self.module, write.to),
            length,
        };
        let is_gs_relative = self.module.values[write.to].is_gs_relative;
        let is_measured = !matches!(write.extent, Extent::Unknown);
        if bytes.is_some_and(|bytes| self.is_always_masked(&range.start, bytes, is_gs_relative)) {
            Proof::Exact
        } else if is_gs_relative {
            Proof::None
        } else if is_measured && self.is_exact(block, index, range.clone()) {
            Proof::Exact
        } else if self.is_loose(block, index, &range, matches!(write.extent, Extent::Block)) {
            Proof::Loose
        } else {
            Proof::None
        }
    }

    /// Blocks that were copied to share a test meet again in phis.
    fn is_always_masked(&self, start: &Sum, length: i64, is_gs_relative: bool) -> bool {
        let (mut seen, mut pending) = (HashMap::new(), vec![start.clone()]);
        while let Some(next) = pending.pop() {
            match next.only_term().map(|id| (id, self.module.kind(id))) {
                Some((id, Kind::Merge(incoming))) => match seen.insert(id, next.constant) {
                    None => pending.extend(incoming.iter().map(|&side| {
                        let mut sum = Sum::from(next.constant);
                        sum.add(self.module, side, 1);
                        sum
                    })),
                    Some(earlier) if earlier == next.constant => {}
                    Some(_) => return false,
                },
                _ if self.is_masked(&next, length, is_gs_relative) => {}
                _ => return false,
            }
        }
        true
    }

    /// The branch-free forms: the region's base, or `%gs`, plus an offset cut to the region's size.
    fn is_masked(&self, start: &Sum, length: i64, is_gs_relative: bool) -> bool {
        let module = self.module;
        let mut offset = start.clone();
        offset
            .terms
            .retain(|&id, factor| !(module.is_region_base(id) && *factor == 1));
        let mask = match offset.only_term().and_then(|id| module.values[id].logic) {
            Some((Logic::And, [_, mask])) => module.integer(mask),
            _ => None,
        };
        (offset == *start) == is_gs_relative
            && is_near(start.constant, length)
            && mask.is_some_and(|mask| (mask as u64) < module.region_size())
    }

    /// The condition that chooses this edge, and the value that it then has.
    fn edge_condition(&self, from: usize, to: usize) -> Option<(Id, bool)> {
        let (condition, [yes, no]) = self.function.blocks[from].branch?;
        (yes != no).then_some((condition, to == yes))
    }

    fn edge_bounds(&self, from: usize, to: usize) -> Vec<Bound> {
        self.edge_condition(from, to)
            .map(|(condition, holds)| self.guards.bounds(condition, holds))
            .unwrap_or_default()
    }

    fn is_exact(&self, block: usize, index: usize, range: Range) -> bool {
        let mut seen = HashMap::new();
        let mut pending = vec![(block, index, range)];
        while let Some((block, end, range)) = pending.pop() {
            let body = &self.function.blocks[block];
            let before = &body.instructions[..end];
            if self.needs_no_check(&range)
                || before.iter().any(|&it| self.call_covers(it, &range))
                || self.calls_cover_in_pieces(before, &range)
            {
                continue;
            }
            // No earlier test can concern a value that is computed only here.
            let is_new = |id: &Id| {
                range.start.terms.contains_key(id) && self.module.values[*id].from.is_empty()
            };
            if block == 0 || before.iter().any(is_new) || seen.len() > MOST_STATES {
                return false;
            }
            for &from in &body.predecessors {
                let range = Range {
                    start: self.before_phis(&range.start, from, block),
                    length: range
                        .length
                        .as_ref()
                        .map(|it| self.before_phis(it, from, block)),
                };
                let bounds = self.edge_bounds(from, block);
                if self.edge_covers(bounds, &range) {
                    continue;
                }
                let key = (from, block, range.start.terms.clone(), range.length.clone());
                // A loop that takes short steps faults on the guard before it leaves the region.
                match seen.get(&key) {
                    Some(earlier) if range.start.constant.abs_diff(*earlier) < GUARD => {}
                    Some(_) => return false,
                    None => {
                        seen.insert(key, range.start.constant);
                        pending.push((from, self.function.blocks[from].instructions.len(), range));
                    }
                }
            }
        }
        true
    }

    /// What `sum` will be in block `to`, in terms of the values at the end of block `from`.
    fn before_phis(&self, sum: &Sum, from: usize, to: usize) -> Sum {
        let mut earlier = Sum::from(sum.constant);
        for (&id, &factor) in &sum.terms {
            match self.module.incoming(id, from) {
                Some(value) if self.function.blocks[to].instructions.contains(&id) => {
                    earlier.add(self.module, value, factor);
                }
                _ => {
                    earlier = earlier.minus(&Sum {
                        terms: [(id, factor.wrapping_neg())].into(),
                        constant: 0,
                    })
                }
            }
        }
        earlier
    }

    fn needs_no_check(&self, Range { start, length }: &Range) -> bool {
        let Some(length) = length.as_ref().and_then(Sum::number) else {
            return false;
        };
        let Some(object) = start.only_term() else {
            return length == 0;
        };
        if self.module.is_unsafe_frame(object) {
            return is_near(start.constant, length);
        }
        let end = (start.constant as u64).checked_add(length as u64);
        end.zip(self.module.object_size(object))
            .is_some_and(|(end, size)| end <= size)
    }

    fn call_covers(&self, instruction: Id, range: &Range) -> bool {
        let Some(call) = self.module.call(instruction) else {
            return false;
        };
        let argument = |index: usize| Sum::of(self.module, call.arguments[index]);
        match (self.module.callee_name(call), &range.length) {
            (symbol!(check_free), None) => argument(0) == range.start,
            (symbol!(check_slow), _) => range.is_within(&argument(0), argument(1)) == Some(true),
            _ => false,
        }
    }

    /// The optimiser joins neighbouring writes, each of which keeps its own check.
    fn calls_cover_in_pieces(&self, instructions: &[Id], range: &Range) -> bool {
        let module = self.module;
        let piece = |&id: &Id| {
            let call = module
                .call(id)
                .filter(|it| module.callee_name(it) == symbol!(check_slow))?;
            let start = Sum::of(module, call.arguments[0])
                .minus(&range.start)
                .number()?;
            Some((
                start,
                start.checked_add(module.integer(call.arguments[1])?)?,
            ))
        };
        let mut pieces: Vec<(i64, i64)> = instructions.iter().filter_map(piece).collect();
        pieces.sort_unstable();
        let extend = |reached: i64, &(start, end): &(i64, i64)| {
            if start <= reached {
                reached.max(end)
            } else {
                reached
            }
        };
        let length = range.length.as_ref().and_then(Sum::number);
        length.is_some_and(|length| (1..=pieces.iter().fold(0, extend)).contains(&length))
    }

    fn bounds_cover(&self, bounds: &[Bound], range: &Range) -> bool {
        let at_most = |wanted: &Sum, most: u64| is_at_most(bounds, wanted, most);
        if at_most(&range.start, 0) || range.length.as_ref().is_some_and(|it| at_most(it, 0)) {
            return true;
        }
        // A block that starts in the region is not safe memory, whatever its size.
        let first_byte = Sum::from(1);
        let length = range.length.as_ref().unwrap_or(&first_byte);
        let last = self.module.region_size() - 1;
        bounds.iter().any(|bound| {
            let base = range.start.clone().minus(&bound.value);
            let Some((object, most)) = base.only_term().zip(bound.most) else {
                return false;
            };
            match length.number() {
                Some(length) if self.module.is_region_base(object) => {
                    most <= last && is_near(base.constant, length)
                }
                None if self.module.is_region_base(object)
                    && most <= last
                    && (GUARD.checked_sub(base.constant.unsigned_abs()))
                        .is_some_and(|spare| at_most(length, spare)) =>
                {
                    true
                }
                _ if self.module.is_region_base(object) => {
                    let end = bound.value.clone().minus(&Sum::default().minus(length));
                    base.constant == 0
                        && most <= last
                        && at_most(length, last)
                        && at_most(&end, last)
                }
                Some(length) => {
                    let end = [base.constant, length]
                        .iter()
                        .try_fold(most, |sum, &it| sum.checked_add(it as u64));
                    end.zip(self.module.object_size(object))
                        .is_some_and(|(end, size)| end <= size)
                }
                None => false,
            }
        })
    }

    /// One bound may put a base in the region, and another limit the index that is added to it. A
    /// base in an unsafe frame needs no bound.
    fn edge_covers(&self, mut bounds: Vec<Bound>, range: &Range) -> bool {
        let step = |index: &Bound| {
            let (id, &unit) = index.value.terms.first_key_value()?;
            let stride = range.start.terms.get(id)?.checked_div(unit)?;
            let farthest = index.most?.checked_mul(stride.try_into().ok()?)?;
            Some((index.value.times(stride), farthest))
        };
        let steps: Vec<(Sum, u64)> = bounds.iter().filter_map(step).collect();
        let is_in_frame = |(step, farthest): &(Sum, u64)| {
            let base = range.start.clone().minus(step);
            let spare = GUARD.checked_sub(base.constant.unsigned_abs().saturating_add(*farthest));
            base.only_term()
                .is_some_and(|it| self.module.is_unsafe_frame(it))
                && (range.length.as_ref().zip(spare))
                    .is_some_and(|(length, spare)| is_at_most(&bounds, length, spare))
        };
        if steps.iter().any(is_in_frame) {
            return true;
        }
        for base in bounds.clone() {
            bounds.extend(steps.iter().map(|(step, farthest)| Bound {
                value: base.value.clone().minus(&step.times(-1)),
                most: base.most.and_then(|most| most.checked_add(*farthest)),
            }));
        }
        self.bounds_cover(&bounds, range)
    }

    /// Whether the edge goes around a check that is `wanted` only because its length is 0.
    fn skips_empty_check(&self, from: usize, to: usize, wanted: impl Fn(&Id) -> bool) -> bool {
        let module = self.module;
        let bounds = self.edge_bounds(from, to);
        let sides = self.function.blocks[from]
            .branch
            .into_iter()
            .flat_map(|it| it.1);
        let checks = sides
            .flat_map(|it| &self.function.blocks[it].instructions)
            .filter(|it| wanted(it));
        let mut lengths =
            checks.filter_map(|&it| Some(Sum::of(module, *module.call(it)?.arguments.get(1)?)));
        lengths.any(|length| {
            bounds
                .iter()
                .any(|it| it.most == Some(0) && it.value == length)
        })
    }

    /// Lets pass any test of a related address, unless it is known to fall short.
    fn is_loose(&self, block: usize, index: usize, range: &Range, is_free: bool) -> bool {
        let module = self.module;
        let is_place = |&id: &Id| module.object_size(id).is_some() || module.is_unsafe_frame(id);
        let mut sources = range.start.sources(module);
        if sources.is_empty() || sources.iter().any(is_place) {
            return true;
        }
        sources.extend(range.length.iter().flat_map(|it| it.sources(module)));
        sources.retain(|&it| !module.is_region_base(it));
        let is_related = |other: &Sum| !other.sources(module).is_disjoint(&sources);
        let checks = |&id: &Id| {
            let Some(call) = module.call(id) else {
                return false;
            };
            let argument = |index: usize| Sum::of(module, call.arguments[index]);
            match module.callee_name(call) {
                // An allocator may keep a header in front of the block that it was given.
                symbol!(check_free) => is_free,
                symbol!(check_slow) => (range.is_within(&argument(0), argument(1)))
                    .unwrap_or_else(|| is_related(&argument(0))),
                _ => false,
            }
        };
        let tests = |bound: &Bound| {
            let terms = || bound.value.terms.keys();
            if !terms().any(|&it| module.is_region_base(it)) {
                return (bound.most == Some(0) || terms().any(is_place))
                    && is_related(&bound.value);
            }
            let base = range.start.clone().minus(&bound.value);
            let is_too_far = base.only_term().is_some() && !is_near(base.constant, 1);
            let is_tight = bound.most.is_some_and(|most| most < module.region_size());
            is_tight && !is_too_far && (is_free || is_related(&bound.value))
        };
        let is_admission = |condition: Id| {
            module.call(condition).is_some_and(|call| {
                module.callee_name(call) == symbol!(admits)
                    && is_related(&Sum::of(module, call.arguments[0]))
            })
        };
        let confines = |(condition, holds)| {
            holds && is_admission(condition) || self.guards.always_has(condition, holds, tests)
        };
        let mut seen = HashSet::new();
        let mut pending = vec![(block, index)];
        while let Some((block, end)) = pending.pop() {
            let body = &self.function.blocks[block];
            if body.instructions[..end].iter().any(checks) {
                continue;
            }
            if block == 0 {
                return false;
            }
            for &from in &body.predecessors {
                let is_guarded = self.edge_condition(from, block).is_some_and(confines)
                    || range.length.is_none() && self.skips_empty_check(from, block, checks);
                if !is_guarded && seen.insert(from) {
                    pending.push((from, self.function.blocks[from].instructions.len()));
                }
            }
        }
        true
    }
}

fn is_at_most(bounds: &[Bound], wanted: &Sum, most: u64) -> bool {
    let known = bounds.iter().filter(|it| it.value == *wanted);
    let constant = wanted.number().map(|it| it as u64);
    (known.filter_map(|it| it.most).chain(constant)).any(|it| it <= most)
}

/// Whether a write at this distance from a byte of the region stays within the guards.
fn is_near(distance: i64, length: i64) -> bool {
    distance.unsigned_abs().saturating_add(length as u64) <= GUARD
}
