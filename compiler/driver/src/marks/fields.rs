//! Marks the fields that the analysis can know by their type alone.
//!
//! An executor handles every task through the same untyped pointers, so the analysis soon confuses
//! them, and with them all that they hold. But a coroutine's variables, and the value in an `Arc`,
//! are only ever reached by naming the field. With a mark at each such place the analysis treats
//! the field as an object of its own, however the pointer to its container has travelled.

use rustc_abi::{FIRST_VARIANT, FieldIdx};
use rustc_middle::mir::visit::{MutVisitor, PlaceContext, Visitor};
use rustc_middle::mir::{
    AggregateKind, Body, CastKind, Location, Place, PlaceRef, ProjectionElem, Rvalue, Statement,
    StatementKind,
};
use rustc_middle::ty::adjustment::PointerCoercion;
use rustc_middle::ty::layout::{LayoutCx, TyAndLayout};
use rustc_middle::ty::{self, EarlyBinder, Instance, Ty, TyCtxt, TypeFoldable, TypingEnv};
use rustc_span::sym;

use super::codegen::layout_of;
use super::editor::Editor;
use super::{Kind, is_sysroot};

/// In `ArcInner` and `RcInner` the value follows the two counts.
const SHARED_FIELD: FieldIdx = FieldIdx::from_u32(2);
/// The functions of `Arc` and `Rc` that find the value by arithmetic.
const RECASTING: [&str; 3] = ["from_raw", "from_raw_in", "data_ptr"];

pub fn mark_fields<'tcx>(
    tcx: TyCtxt<'tcx>,
    instance: Instance<'tcx>,
    body: &'tcx Body<'tcx>,
) -> &'tcx Body<'tcx> {
    let types = Types { tcx, instance };
    let mut survey = Survey {
        types,
        body,
        has_fields: false,
        recast: Vec::new(),
    };
    survey.visit_body(body);
    let inlined = body.source_scopes.iter().filter_map(|scope| scope.inlined);
    for function in inlined
        .map(|(callee, _)| types.concrete(callee))
        .chain([instance])
    {
        let def_id = function.def_id();
        if tcx
            .opt_item_name(def_id)
            .is_some_and(|name| RECASTING.contains(&name.as_str()))
            && tcx.crate_name(def_id.krate) == sym::alloc
        {
            survey.recast.extend(function.args.types().take(1));
        }
    }
    if !survey.has_fields && survey.recast.is_empty() {
        return body;
    }

    let mut marked = body.clone();
    for block in body.basic_blocks.indices() {
        let (editor, statements, mut terminator) = Editor::open(tcx, &mut marked, block);
        let mut marker = Marker { types, editor };
        for field in survey
            .recast
            .drain(..)
            .filter_map(|shared| shared_id(tcx, shared))
        {
            marker.editor.note(Kind::Recast, field);
        }
        statements
            .into_iter()
            .for_each(|statement| marker.statement(statement));
        marker.editor.at = terminator.source_info;
        marker.visit_terminator(&mut terminator, Location::START);
        marker.editor.end_block(terminator.kind);
    }
    tcx.arena.alloc(marked)
}

/// Is the same in every crate that meets the field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldId(pub u64);

/// Field `index` of one state of a coroutine. A variable is the same field in every state.
pub fn saved_id<'tcx>(tcx: TyCtxt<'tcx>, state: TyAndLayout<'tcx>, index: usize) -> FieldId {
    let field = state.field(&LayoutCx::new(tcx, TypingEnv::fully_monomorphized()), index);
    let before = Ty::new_array(tcx, tcx.types.u8, state.fields.offset(index).bytes());
    id_of(tcx, Ty::new_tup(tcx, &[state.ty, before, field.ty]))
}

fn shared_id<'tcx>(tcx: TyCtxt<'tcx>, shared: Ty<'tcx>) -> Option<FieldId> {
    // `assume_init` changes the type and nothing else.
    let shared = match shared.kind() {
        ty::Adt(adt, args) if Some(adt.did()) == tcx.lang_items().maybe_uninit() => args.type_at(0),
        _ => shared,
    };
    // The released std has no marks, so the types that it shares itself must have none.
    let is_private_to_std = |ty: Ty<'_>| {
        ty.ty_adt_def().is_some_and(|adt| {
            is_sysroot(tcx, adt.did().krate) && !tcx.visibility(adt.did()).is_public()
        })
    };
    let is_markable = shared.is_sized(tcx, TypingEnv::fully_monomorphized())
        && !shared
            .walk()
            .filter_map(|part| part.as_type())
            .any(is_private_to_std);
    is_markable.then(|| id_of(tcx, shared))
}

fn id_of<'tcx>(tcx: TyCtxt<'tcx>, ty: Ty<'tcx>) -> FieldId {
    FieldId(tcx.type_id_hash(ty).truncate().as_u64())
}

/// The type of the value, if `ty` is one of std's items with these names.
fn value_of<'tcx>(tcx: TyCtxt<'tcx>, ty: Ty<'tcx>, names: &[&str]) -> Option<Ty<'tcx>> {
    let ty::Adt(adt, args) = ty.kind() else {
        return None;
    };
    let is_named = tcx.crate_name(adt.did().krate) == sym::alloc
        && names.contains(&tcx.item_name(adt.did()).as_str());
    is_named.then(|| args.type_at(0))
}

#[derive(Clone, Copy)]
pub struct Types<'tcx> {
    pub tcx: TyCtxt<'tcx>,
    pub instance: Instance<'tcx>,
}

impl<'tcx> Types<'tcx> {
    pub fn concrete<T: TypeFoldable<TyCtxt<'tcx>>>(self, generic: T) -> T {
        let env = TypingEnv::fully_monomorphized();
        self.instance.instantiate_mir_and_normalize_erasing_regions(
            self.tcx,
            env,
            EarlyBinder::bind(generic),
        )
    }

    /// The mark for `place`, if its last projection names one of the fields in question.
    fn field(self, place: PlaceRef<'tcx>, body: &Body<'tcx>) -> Option<(Kind, FieldId)> {
        let (base, ProjectionElem::Field(index, _)) = place.last_projection()? else {
            return None;
        };
        let base = base.ty(body, self.tcx);
        if !base.ty.is_coroutine() {
            let shared = value_of(self.tcx, base.ty, &["ArcInner", "RcInner"])
                .filter(|_| index == SHARED_FIELD)?;
            return Some((Kind::Shared, shared_id(self.tcx, self.concrete(shared))?));
        }
        let cx = LayoutCx::new(self.tcx, TypingEnv::fully_monomorphized());
        let whole = layout_of(self.tcx, self.concrete(base.ty))?;
        let state = base
            .variant_index
            .map_or(whole, |variant| whole.for_variant(&cx, variant));
        Some((Kind::Saved, saved_id(self.tcx, state, index.as_usize())))
    }

    /// The first depth at which `place` has such a field, with its mark.
    fn first_field(self, place: Place<'tcx>, body: &Body<'tcx>) -> Option<(usize, Kind, FieldId)> {
        (1..=place.projection.len()).find_map(|depth| {
            let prefix = PlaceRef {
                local: place.local,
                projection: &place.projection[..depth],
            };
            self.field(prefix, body)
                .map(|(kind, field)| (depth, kind, field))
        })
    }

    fn builds_container(self, rvalue: &Rvalue<'tcx>, body: &Body<'tcx>) -> bool {
        let Rvalue::Aggregate(kind, _) = rvalue else {
            return false;
        };
        matches!(**kind, AggregateKind::Coroutine(..))
            || value_of(
                self.tcx,
                rvalue.ty(body, self.tcx),
                &["ArcInner", "RcInner"],
            )
            .is_some()
    }
}

/// Finds out whether a body needs marks at all.
struct Survey<'tcx> {
    types: Types<'tcx>,
    body: &'tcx Body<'tcx>,
    has_fields: bool,
    /// Shared values that this body lets be reached as another type.
    recast: Vec<Ty<'tcx>>,
}

impl<'tcx> Visitor<'tcx> for Survey<'tcx> {
    fn visit_place(&mut self, place: &Place<'tcx>, _: PlaceContext, _: Location) {
        self.has_fields = self.has_fields || self.types.first_field(*place, self.body).is_some();
    }

    fn visit_rvalue(&mut self, rvalue: &Rvalue<'tcx>, location: Location) {
        self.super_rvalue(rvalue, location);
        self.has_fields |= self.types.builds_container(rvalue, self.body);
        let Rvalue::Cast(kind, operand, to) = rvalue else {
            return;
        };
        let owners: &[&str] = match kind {
            CastKind::PointerCoercion(PointerCoercion::Unsize, _) => {
                &["Arc", "Rc", "Weak", "ArcInner", "RcInner"]
            }
            CastKind::Transmute => &["Arc", "Rc", "Weak"],
            _ => return,
        };
        let tcx = self.types.tcx;
        let [from, to] = [operand.ty(self.body, tcx), *to].map(|ty| {
            let parts = self
                .types
                .concrete(ty)
                .walk()
                .filter_map(|part| part.as_type());
            parts
                .filter_map(|part| value_of(tcx, part, owners))
                .collect::<Vec<_>>()
        });
        // An `Arc` that is somewhere inside a boxed trait object keeps its type.
        if *kind != CastKind::Transmute {
            let env = TypingEnv::fully_monomorphized();
            let is_unsized = to.first().is_some_and(|value| !value.is_sized(tcx, env));
            return self.recast.extend(from.first().filter(|_| is_unsized));
        }
        // A pointer to an `Arc` changes type all the time, and the `Arc` does not.
        let is_indirect = |ty: Ty<'tcx>| {
            super::codegen::pointee(tcx, ty)
                .is_some_and(|to| value_of(tcx, to, &["ArcInner", "RcInner"]).is_none())
        };
        if from != to
            && !is_indirect(operand.ty(self.body, tcx))
            && !is_indirect(rvalue.ty(self.body, tcx))
        {
            self.recast.extend(
                from.iter()
                    .chain(&to)
                    .filter(|ty| from.contains(ty) != to.contains(ty)),
            );
        }
    }
}

struct Marker<'a, 'tcx> {
    types: Types<'tcx>,
    editor: Editor<'a, 'tcx>,
}

impl<'tcx> Marker<'_, 'tcx> {
    fn statement(&mut self, mut statement: Statement<'tcx>) {
        self.editor.at = statement.source_info;
        if let StatementKind::Assign(assignment) = &statement.kind
            && let (whole, rvalue @ Rvalue::Aggregate(kind, operands)) = &**assignment
            && self.types.builds_container(rvalue, self.editor.body)
        {
            // Building the container field by field puts marks on the first values as well.
            let tcx = self.types.tcx;
            let mut parts: Vec<_> = operands
                .iter_enumerated()
                .map(|(index, operand)| {
                    let field =
                        tcx.mk_place_field(*whole, index, operand.ty(self.editor.body, tcx));
                    StatementKind::Assign(Box::new((field, Rvalue::Use(operand.clone()))))
                })
                .collect();
            if let AggregateKind::Coroutine(..) = **kind {
                parts.push(StatementKind::SetDiscriminant {
                    place: Box::new(*whole),
                    variant_index: FIRST_VARIANT,
                });
            }
            return parts
                .into_iter()
                .for_each(|part| self.statement(Statement::new(statement.source_info, part)));
        }
        self.visit_statement(&mut statement, Location::START);
        self.editor.push(statement);
    }
}

impl<'tcx> MutVisitor<'tcx> for Marker<'_, 'tcx> {
    fn tcx(&self) -> TyCtxt<'tcx> {
        self.types.tcx
    }

    fn visit_place(&mut self, place: &mut Place<'tcx>, context: PlaceContext, _: Location) {
        while context.is_use()
            && let Some((depth, kind, field)) = self.types.first_field(*place, self.editor.body)
        {
            *place = self.editor.through_mark(*place, depth, kind, field);
        }
    }
}
