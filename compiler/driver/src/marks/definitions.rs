//! What each local is, for those that a body assigns exactly once.

use std::collections::HashMap;

use rustc_middle::mir::visit::{NonMutatingUseContext, PlaceContext, Visitor};
use rustc_middle::mir::{
    BasicBlock, Body, CastKind, Local, Location, Operand, Place, ProjectionElem, Rvalue,
    TerminatorKind,
};
use rustc_middle::ty::TyCtxt;
use rustc_span::Symbol;

use super::author::std_name;

#[derive(Default)]
struct Uses {
    /// Where it is assigned as a whole, in part, or through a borrow.
    changes: Vec<Location>,
    reads: usize,
}

pub struct Definitions<'a, 'tcx> {
    tcx: TyCtxt<'tcx>,
    body: &'a Body<'tcx>,
    uses: HashMap<Local, Uses>,
}

/// A call of one of std's functions that takes an argument.
pub struct StdCall {
    pub block: BasicBlock,
    pub name: Symbol,
    /// The first one.
    pub argument: Local,
}

pub fn local_of(operand: &Operand<'_>) -> Option<Local> {
    operand.place()?.as_local()
}

impl<'a, 'tcx> Definitions<'a, 'tcx> {
    pub fn of(tcx: TyCtxt<'tcx>, body: &'a Body<'tcx>) -> Self {
        let uses = HashMap::new();
        let mut definitions = Self { tcx, body, uses };
        definitions.visit_body(body);
        definitions
    }

    fn changes(&self, local: Local) -> &[Location] {
        self.uses.get(&local).map_or(&[], |uses| &uses.changes)
    }

    pub fn is_read_once(&self, local: Local) -> bool {
        self.uses.get(&local).is_some_and(|uses| uses.reads == 1)
    }

    /// Whether `local` is a parameter that keeps the value that the caller gave it.
    pub fn is_parameter(&self, local: Local) -> bool {
        (1..=self.body.arg_count).contains(&local.as_usize()) && self.changes(local).is_empty()
    }

    fn only_change(&self, local: Local) -> Option<Location> {
        match self.changes(local) {
            &[only] if local.as_usize() > self.body.arg_count => Some(only),
            _ => None,
        }
    }

    pub fn value(&self, local: Local) -> Option<(BasicBlock, &'a Rvalue<'tcx>)> {
        let at = self.only_change(local)?;
        let (place, value) = self.body.stmt_at(at).left()?.kind.as_assign()?;
        (place.as_local() == Some(local)).then_some((at.block, value))
    }

    pub fn std_call(&self, local: Local) -> Option<StdCall> {
        let at = self.only_change(local)?;
        let TerminatorKind::Call { func, args, .. } = &self.body.stmt_at(at).right()?.kind else {
            return None;
        };
        Some(StdCall {
            block: at.block,
            name: std_name(self.tcx, func.const_fn_def()?.0)?,
            argument: local_of(&args.first()?.node)?,
        })
    }

    /// `local`, and the unchanging locals of which it is a copy or a reborrow, in turn.
    pub fn copies(&self, local: Local) -> Vec<Local> {
        let earlier = |&later: &Local| {
            let from = match self.value(later)?.1 {
                Rvalue::Use(operand) => local_of(operand)?,
                Rvalue::Ref(_, _, place) => self.reborrowed(place)?,
                _ => return None,
            };
            (self.is_parameter(from) || self.only_change(from).is_some()).then_some(from)
        };
        // Only code that never runs can have a cycle.
        let chain = std::iter::successors(Some(local), earlier);
        chain.take(self.body.local_decls.len()).collect()
    }

    pub fn original(&self, local: Local) -> Local {
        self.copies(local).pop().unwrap_or(local)
    }

    /// The reference whose whole target `place` is.
    pub fn reborrowed(&self, place: &Place<'tcx>) -> Option<Local> {
        let is_reference = self.body.local_decls[place.local].ty.is_ref();
        (is_reference && place.projection[..] == [ProjectionElem::Deref]).then_some(place.local)
    }

    /// Whether `pointer` points into what a mutable parameter refers to, which nothing can free
    /// before the function returns.
    pub fn is_into_parameter(&self, mut pointer: Local) -> bool {
        for _ in 0..self.body.local_decls.len() {
            let ty = self.body.local_decls[pointer].ty;
            if self.is_parameter(pointer) {
                return ty.is_ref() && ty.is_mutable_ptr();
            }
            let earlier = match self.value(pointer).map(|(_, value)| value) {
                Some(Rvalue::Use(from) | Rvalue::Cast(CastKind::PointerCoercion(..), from, _)) => {
                    local_of(from)
                }
                Some(Rvalue::Ref(_, _, place) | Rvalue::RawPtr(_, place)) => self.container(place),
                _ => None,
            };
            let Some(earlier) = earlier else { break };
            pointer = earlier;
        }
        false
    }

    /// The reference in whose target `place` lies.
    pub fn container(&self, place: &Place<'tcx>) -> Option<Local> {
        let (first, within) = place.projection.split_first()?;
        let is_inside = *first == ProjectionElem::Deref && !within.contains(&ProjectionElem::Deref);
        (is_inside && self.body.local_decls[place.local].ty.is_ref()).then_some(place.local)
    }
}

impl<'tcx> Visitor<'tcx> for Definitions<'_, 'tcx> {
    fn visit_place(&mut self, place: &Place<'tcx>, context: PlaceContext, at: Location) {
        let uses = self.uses.entry(place.local).or_default();
        match context {
            PlaceContext::NonUse(_)
            | PlaceContext::NonMutatingUse(NonMutatingUseContext::PlaceMention) => {}
            PlaceContext::MutatingUse(_) if !place.is_indirect() => uses.changes.push(at),
            _ => uses.reads += 1,
        }
    }
}
