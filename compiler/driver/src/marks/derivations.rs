//! Traces a pointer back through the casts and offsets that made it, within one body.

use std::collections::HashMap;
use std::iter::successors;

use rustc_middle::mir::{
    Body, CastKind, Local, Operand, Place, ProjectionElem, Rvalue, StatementKind, TerminatorKind,
};
use rustc_middle::ty::TyCtxt;
use rustc_span::Symbol;

use super::author::std_name;

/// Prefixes of std's functions that give back their first argument, moved or with another type.
const DERIVING: [&str; 8] = [
    "cast",
    "add",
    "sub",
    "offset",
    "byte_",
    "wrapping_",
    "from_ref",
    "from_mut",
];
/// More steps than this lead round a loop.
const LONGEST_CHAIN: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Pointer(Local),
    /// The address of a variable, or of the contents of a slice, array or vector.
    Storage,
    Parameter,
    Other,
}

pub struct Derivations(HashMap<Local, Origin>);

impl Derivations {
    pub fn of<'tcx>(tcx: TyCtxt<'tcx>, body: &Body<'tcx>) -> Self {
        let parameters = body.args_iter().map(|local| (local, Origin::Parameter));
        let mut origins: HashMap<_, _> = parameters.collect();
        // A pointer that a loop advances is still what its first assignment made it.
        let mut note = |place: Place<'tcx>, origin| {
            if let Some(local) = place.as_local() {
                origins.entry(local).or_insert(origin);
            }
        };
        for &block in body.basic_blocks.reverse_postorder() {
            for statement in &body[block].statements {
                if let StatementKind::Assign(assignment) = &statement.kind {
                    note(assignment.0, Origin::of_value(&assignment.1));
                }
            }
            if let TerminatorKind::Call {
                func,
                args,
                destination,
                ..
            } = &body[block].terminator().kind
                && let (Some((callee, _)), Some(first)) = (func.const_fn_def(), args.first())
                && let Some(name) = std_name(tcx, callee)
            {
                let is_reference = first.node.ty(body, tcx).is_ref();
                note(
                    *destination,
                    Origin::of_result(name, &first.node, is_reference),
                );
            }
        }
        Self(origins)
    }

    /// `pointer` and those that it was made from in turn, and where the earliest came from.
    pub fn trace(&self, pointer: Local) -> (Vec<Local>, Origin) {
        let origin = |local: &Local| self.0.get(local).copied().unwrap_or(Origin::Other);
        let earlier = |local: &Local| match origin(local) {
            Origin::Pointer(from) => Some(from),
            _ => None,
        };
        let chain: Vec<_> = successors(Some(pointer), earlier)
            .take(LONGEST_CHAIN)
            .collect();
        let start = chain.last().map_or(Origin::Other, origin);
        (chain, start)
    }
}

impl Origin {
    fn of_operand(operand: &Operand<'_>) -> Self {
        let local = operand.place().and_then(|place| place.as_local());
        local.map_or(Self::Other, Self::Pointer)
    }

    fn of_value(value: &Rvalue<'_>) -> Self {
        match value {
            Rvalue::Use(operand)
            | Rvalue::Cast(CastKind::PtrToPtr | CastKind::PointerCoercion(..), operand, _) => {
                Self::of_operand(operand)
            }
            Rvalue::Ref(_, _, place) | Rvalue::RawPtr(_, place) => match place.projection[..] {
                [ProjectionElem::Deref] => Self::Pointer(place.local),
                _ => Self::Storage,
            },
            _ => Self::Other,
        }
    }

    fn of_result(function: Symbol, first: &Operand<'_>, is_reference: bool) -> Self {
        match function.as_str() {
            "as_ptr" | "as_mut_ptr" if is_reference => Self::Storage,
            "as_ptr" => Self::of_operand(first),
            name if DERIVING.iter().any(|it| name.starts_with(it)) => Self::of_operand(first),
            _ => Self::Other,
        }
    }
}
