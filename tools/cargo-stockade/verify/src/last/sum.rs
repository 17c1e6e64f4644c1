//! Addresses as sums of values, in wrapping arithmetic.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::{Id, Kind, Module};

const DEEPEST: usize = 24;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    /// Each value with its factor, which is not 0.
    pub terms: BTreeMap<Id, i64>,
    pub constant: i64,
}

impl From<i64> for Sum {
    fn from(constant: i64) -> Sum {
        Sum {
            terms: BTreeMap::new(),
            constant,
        }
    }
}

impl Sum {
    pub fn of(module: &Module, value: Id) -> Sum {
        let mut sum = Sum::default();
        sum.add(module, value, 1);
        sum
    }

    pub fn add(&mut self, module: &Module, value: Id, factor: i64) {
        self.add_within(module, value, factor, DEEPEST);
    }

    fn add_within(&mut self, module: &Module, value: Id, factor: i64, depth: usize) {
        let mut constant = |number: i64| {
            self.constant = self.constant.wrapping_add(number.wrapping_mul(factor));
        };
        match (module.kind(value), &module.values[value].parts) {
            (&Kind::Integer(number), _) => constant(number),
            (_, Some((parts, number))) if depth > 0 => {
                constant(*number);
                for &(part, scale) in parts {
                    self.add_within(module, part, scale.wrapping_mul(factor), depth - 1);
                }
            }
            // Every load of the region's base gives the same number, so the variable stands for it.
            (&Kind::Load(from), _) if module.is_region_base(from) => self.add_term(from, factor),
            (Kind::Merge(_), _) => {
                self.add_term(merged_region_base(module, value).unwrap_or(value), factor);
            }
            _ => self.add_term(value, factor),
        }
    }

    fn add_term(&mut self, value: Id, factor: i64) {
        match self.terms.remove(&value).unwrap_or(0).wrapping_add(factor) {
            0 => {}
            total => _ = self.terms.insert(value, total),
        }
    }

    pub fn minus(mut self, other: &Sum) -> Sum {
        for (&value, &factor) in &other.terms {
            self.add_term(value, factor.wrapping_neg());
        }
        self.constant = self.constant.wrapping_sub(other.constant);
        self
    }

    pub fn times(&self, factor: i64) -> Sum {
        let mut product = Sum::from(self.constant.wrapping_mul(factor));
        for (&value, &own) in &self.terms {
            product.add_term(value, own.wrapping_mul(factor));
        }
        product
    }

    pub fn number(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The value that this is a constant away from.
    pub fn only_term(&self) -> Option<Id> {
        match Vec::from_iter(&self.terms)[..] {
            [(&value, 1)] => Some(value),
            _ => None,
        }
    }

    /// Every value that this may be computed from, through phis and selects too.
    pub fn sources(&self, module: &Module) -> BTreeSet<Id> {
        let (mut found, mut pending) =
            (BTreeSet::new(), Vec::from_iter(self.terms.keys().copied()));
        while let Some(next) = pending.pop() {
            let operands = match module.kind(next) {
                Kind::Merge(incoming) => &incoming[..],
                Kind::Arithmetic(operands) => operands,
                _ => &[],
            };
            if found.insert(next) {
                pending.extend(
                    operands
                        .iter()
                        .flat_map(|&it| Sum::of(module, it).terms.into_keys()),
                );
            }
        }
        found
    }
}

/// The variable that holds the region's base, if `merge` is a load of it on every path.
fn merged_region_base(module: &Module, merge: Id) -> Option<Id> {
    let (mut seen, mut pending, mut base) = (BTreeSet::new(), vec![merge], None);
    while let Some(next) = pending.pop() {
        match module.kind(next) {
            Kind::Merge(incoming) if seen.insert(next) => pending.extend(incoming),
            Kind::Merge(_) => {}
            &Kind::Load(from) if module.is_region_base(from) => base = Some(from),
            _ => return None,
        }
    }
    base
}
