//! Puts marks on the unsafe operations of a freshly borrow-checked body.
//!
//! The operations are recognised by their shape, not by the `unsafe` keyword, so `unsafe fn` bodies,
//! closures and macros need no treatment of their own.

use std::mem;

use rustc_middle::mir::visit::{MutVisitor, MutatingUseContext, PlaceContext};
use rustc_middle::mir::{
    BasicBlock, Body, BorrowKind, CastKind, CoercionSource, Local, Location, Operand, Place,
    ProjectionElem, RawPtrKind, Rvalue, Statement, StatementKind, Terminator, TerminatorKind,
};
use rustc_middle::ty::adjustment::PointerCoercion;
use rustc_middle::ty::{self, Ty, TyCtxt};
use rustc_span::Symbol;

use super::containers::Containers;
use super::editor::Editor;
use super::proofs::{Proof, Proofs};
use super::unsafe_calls::Effects;
use super::{Kind, author, bytes, lending, pointers, unsafe_calls};

pub fn insert<'tcx>(tcx: TyCtxt<'tcx>, body: &mut Body<'tcx>) {
    let runs = tcx.def_kind(body.source.def_id()).is_fn_like();
    if !runs || body.tainted_by_errors.is_some() || super::black_box(tcx).is_none() {
        return;
    }
    bytes::mark_conversions(tcx, body);
    let proofs = Proofs::find(tcx, body);
    let containers = Containers::find(tcx, body, &proofs);
    for block in body.basic_blocks.indices() {
        let (mut editor, statements, terminator) = Editor::open(tcx, body, block);
        for statement in statements {
            editor.statement(statement, &proofs);
        }
        let facts = Facts {
            block,
            proofs: &proofs,
            containers: &containers,
        };
        editor.terminator(terminator, facts);
    }
}

/// What is known of the call that ends one block of the unmarked body.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    block: BasicBlock,
    proofs: &'a Proofs,
    containers: &'a Containers,
}

impl Facts<'_> {
    pub fn has(self, proof: Proof) -> bool {
        self.proofs.has(self.block, proof)
    }

    /// The local with the extent of the container that this argument points into.
    pub fn container(self, index: usize) -> Option<Local> {
        self.containers.of_argument(self.block, index)
    }
}

/// A place that is reached through a raw pointer or a union's field.
struct UnsafePlace<'tcx> {
    author: Symbol,
    /// How many projections there are up to and including the last dereference, if the place lies
    /// behind a pointer that is itself unsafe to follow.
    pointer_depth: Option<usize>,
    /// The union of which the place is a part, with no pointer between them.
    union: Option<ty::AdtDef<'tcx>>,
}

impl<'tcx> Editor<'_, 'tcx> {
    fn statement(&mut self, mut statement: Statement<'tcx>, proofs: &Proofs) {
        self.at = statement.source_info;
        self.visit_statement(&mut statement, Location::START);
        if let StatementKind::Assign(assignment) = &mut statement.kind {
            let rvalue = &mut assignment.1;
            if let Rvalue::Cast(CastKind::PtrToPtr | CastKind::PointerWithExposedProvenance, _, to) =
                rvalue
                && author::of(self.tcx, self.at.span).is_some()
            {
                self.note_cast(*to);
            }
            if let Some((kinds, author)) = self.marks_for(rvalue) {
                if let Rvalue::Ref(_, _, place) = rvalue
                    && !proofs.is_sound_slice(place.local)
                {
                    *place = self.mark_raw_slice(*place, author).unwrap_or(*place);
                }
                let value = self.evaluate(rvalue.clone());
                *rvalue = Rvalue::Use(self.mark_all(value, &kinds, author));
            }
        }
        self.push(statement);
    }

    fn marks_for(&self, rvalue: &Rvalue<'tcx>) -> Option<(Vec<Kind>, Symbol)> {
        let kind = match rvalue {
            Rvalue::Ref(_, BorrowKind::Shared | BorrowKind::Mut { .. }, place) => {
                let place = self.unsafe_place(*place)?;
                let kinds = [
                    place.union.map(|_| Kind::Contents),
                    place.pointer_depth.map(|_| Kind::Value),
                ];
                return Some((kinds.into_iter().flatten().collect(), place.author));
            }
            Rvalue::Cast(CastKind::PointerExposeProvenance, ..) => Kind::Address,
            Rvalue::Cast(CastKind::PointerWithExposedProvenance, ..) => Kind::FromAddress,
            _ => return None,
        };
        Some((vec![kind], author::of(self.tcx, self.at.span)?))
    }

    fn terminator(&mut self, mut terminator: Terminator<'tcx>, facts: Facts<'_>) {
        self.at = terminator.source_info;
        self.visit_terminator(&mut terminator, Location::START);
        if let TerminatorKind::Drop { place, .. } = terminator.kind
            && let Some(UnsafePlace {
                author,
                pointer_depth: Some(_),
                ..
            }) = self.unsafe_place(place)
        {
            // Assigning through a raw pointer drops whatever is there, which may be garbage.
            let pointer = self.evaluate(Rvalue::RawPtr(RawPtrKind::Mut, place));
            self.mark(pointer, Kind::Dropped, author);
        }
        let last = self.call(&mut terminator.kind, facts).unwrap_or(self.block);
        self.body[last].terminator = Some(terminator);
    }

    /// Marks what a call takes and gives, and returns the block that the call now ends.
    fn call(&mut self, call: &mut TerminatorKind<'tcx>, facts: Facts<'_>) -> Option<BasicBlock> {
        let TerminatorKind::Call {
            func,
            args,
            destination,
            target,
            ..
        } = call
        else {
            return None;
        };
        if let Some(extent) = facts.containers.kept_by(facts.block) {
            self.keep_extent(&args[0].node.to_copy(), extent);
        }
        let author = author::of(self.tcx, self.at.span)?;
        let callee_ty = func.ty(self.body, self.tcx);
        let callee = match callee_ty.kind() {
            ty::FnDef(id, _) => Some(*id),
            _ => None,
        };
        let signature = callee_ty.is_fn().then(|| callee_ty.fn_sig(self.tcx))?;
        let erased = self.tcx.instantiate_bound_regions_with_erased(signature);
        let mut effects = unsafe_calls::effects(self.tcx, callee, erased);
        let result_ty = destination.ty(self.body, self.tcx).ty;
        if callee.is_some_and(|id| lending::is_cast(self.tcx, id)) {
            self.note_cast(result_ty);
        }
        if facts.has(Proof::WriteToReference) || facts.has(Proof::LendsText) {
            effects = Effects::default();
        }
        if facts.has(Proof::PointsIntoParameter) {
            effects.arguments.push((0, Kind::Borrowed));
        }
        if let Some(name) = callee.and_then(|id| author::std_name(self.tcx, id))
            && erased.safety.is_unsafe()
        {
            let copies: Vec<_> = args.iter().map(|it| it.node.to_copy()).collect();
            self.test_precondition(name.as_str(), &copies, result_ty, &mut effects, author);
            let mut operands: Vec<_> = args.iter_mut().map(|it| &mut it.node).collect();
            self.mark_ranges(name.as_str(), &mut operands, facts, author);
        }
        let text = facts.has(Proof::BorrowsText).then(|| {
            let bytes = self.tcx.mk_place_deref(self.place_of(&args[0].node));
            self.evaluate(Rvalue::RawPtr(RawPtrKind::Const, bytes))
        });

        let mut filled = Vec::new();
        for (index, kind) in effects.arguments {
            let argument = &mut args[index].node;
            if kind == Kind::Elements {
                *argument = argument.to_copy();
                filled.push(argument.clone());
            } else {
                *argument = self.mark(argument.clone(), kind, author);
            }
        }
        if effects.callee_is_foreign {
            if callee.is_some() {
                let reify = PointerCoercion::ReifyFnPointer(erased.safety);
                let cast = CastKind::PointerCoercion(reify, CoercionSource::Implicit);
                let pointer_ty = Ty::new_fn_ptr(self.tcx, signature);
                *func = self.evaluate(Rvalue::Cast(cast, func.clone(), pointer_ty));
            }
            *func = self.mark(func.clone(), Kind::Foreign, author);
        }

        let last = self.block;
        let is_needed = |kind: &Kind| *kind != Kind::Value || pointers::may_have_any(result_ty);
        if let Some(target) = target
            && (effects.result.iter().any(is_needed) || !filled.is_empty() || text.is_some())
        {
            let result = self.temporary(result_ty);
            self.block = self.new_block();
            let resume = mem::replace(target, self.block);
            for pointer in filled {
                self.mark(pointer, Kind::Elements, author);
            }
            if let Some(bytes) = text {
                self.test_text(&bytes, author);
            }
            let marked = self.mark_all(Operand::Move(result), &effects.result, author);
            self.assign(mem::replace(destination, result), Rvalue::Use(marked));
            self.end_block(TerminatorKind::Goto { target: resume });
        }
        Some(last)
    }

    fn unsafe_place(&self, place: Place<'tcx>) -> Option<UnsafePlace<'tcx>> {
        let (mut is_unsafe, mut pointer_depth, mut union) = (false, None, None);
        for (depth, (base, projection)) in place.iter_projections().enumerate() {
            let base = base.ty(self.body, self.tcx).ty;
            match projection {
                ProjectionElem::Deref if is_unsafe || base.is_raw_ptr() => {
                    (is_unsafe, pointer_depth, union) = (true, Some(depth + 1), None);
                }
                ProjectionElem::Field(..) if base.is_union() => {
                    (is_unsafe, union) = (true, base.ty_adt_def());
                }
                _ => {}
            }
        }
        if !is_unsafe {
            return None;
        }
        // In `assert_eq!(*p, 1)` std's macro does the borrowing, but the pointer is the user's.
        let declared = self.body.local_decls[place.local].source_info.span;
        let author =
            author::of(self.tcx, self.at.span).or_else(|| author::of(self.tcx, declared))?;
        Some(UnsafePlace {
            author,
            pointer_depth,
            union,
        })
    }

    /// Whether reading a `ty` from `union` may turn an integer into a pointer or back.
    fn union_conversion(&self, union: ty::AdtDef<'tcx>, ty: Ty<'tcx>) -> Option<Kind> {
        let mut fields = union
            .all_fields()
            .map(|field| self.tcx.type_of(field.did).skip_binder());
        if ty.is_any_ptr() {
            fields.any(Ty::is_integral).then_some(Kind::FromAddress)
        } else {
            (ty.is_integral() && fields.any(Ty::is_any_ptr)).then_some(Kind::Address)
        }
    }
}

impl<'tcx> MutVisitor<'tcx> for Editor<'_, 'tcx> {
    fn tcx(&self) -> TyCtxt<'tcx> {
        self.tcx
    }

    /// Marks the pointers in a value that is read from an unsafe place.
    fn visit_operand(&mut self, operand: &mut Operand<'tcx>, _: Location) {
        let Some(place) = operand.place().and_then(|place| self.unsafe_place(place)) else {
            return;
        };
        let ty = operand.ty(self.body, self.tcx);
        let conversion = place
            .union
            .and_then(|union| self.union_conversion(union, ty));
        let kinds: Vec<Kind> = conversion
            .into_iter()
            .chain(pointers::may_have_any(ty).then_some(Kind::Value))
            .collect();
        if !kinds.is_empty() {
            let value = self.evaluate(Rvalue::Use(operand.clone()));
            *operand = self.mark_all(value, &kinds, place.author);
        }
    }

    /// Sends a write to an unsafe place through a marked pointer.
    fn visit_place(&mut self, place: &mut Place<'tcx>, context: PlaceContext, _: Location) {
        use MutatingUseContext::{AsmOutput, Call, Drop, SetDiscriminant, Store, Yield};
        if let PlaceContext::MutatingUse(Store | SetDiscriminant | AsmOutput | Call | Yield | Drop) =
            context
            && let Some(UnsafePlace {
                author,
                pointer_depth: Some(depth),
                ..
            }) = self.unsafe_place(*place)
        {
            *place = self.through_mark(*place, depth, Kind::Pointer, author);
        }
    }
}
