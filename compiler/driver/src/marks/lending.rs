//! Marks the borrows of a struct's fields.
//!
//! A service keeps its sessions and its database connection in one struct. The reference to the
//! connection soon gets lost in code that the analysis cannot follow. A mark says that it leads to
//! that field alone, so the sessions are not lost with it.

use std::env;
use std::sync::LazyLock;

use rustc_middle::mir::{
    Body, Place, PlaceRef, ProjectionElem, Rvalue, Statement, StatementKind, TerminatorKind,
};
use rustc_middle::ty::layout::LayoutCx;
use rustc_middle::ty::{self, AdtDef, Instance, Ty, TyCtxt, TypingEnv};
use rustc_span::def_id::DefId;
use rustc_span::{FileName, RemapPathScopeComponents};

use super::codegen::{layout_of, pointee};
use super::editor::Editor;
use super::fields::{FieldId, Types};
use super::{Kind, author, is_sysroot, pointers};

pub fn mark_borrows<'tcx>(
    tcx: TyCtxt<'tcx>,
    instance: Instance<'tcx>,
    body: &'tcx Body<'tcx>,
) -> &'tcx Body<'tcx> {
    let types = Types { tcx, instance };
    let mut marked = None;
    for (block, data) in body.basic_blocks.iter_enumerated() {
        let dropped = match data.terminator().kind {
            TerminatorKind::Drop { place, .. } => Some(place),
            _ => None,
        };
        let mut borrowed = data
            .statements
            .iter()
            .filter_map(borrowed_by)
            .chain(dropped);
        if !borrowed.any(|place| lent_field(types, place, body).is_some()) {
            continue;
        }
        let copy = marked.get_or_insert_with(|| body.clone());
        let (mut editor, statements, mut terminator) = Editor::open(tcx, copy, block);
        for mut statement in statements {
            editor.at = statement.source_info;
            if let StatementKind::Assign(assignment) = &mut statement.kind
                && let Rvalue::Ref(_, _, place) | Rvalue::RawPtr(_, place) = &mut assignment.1
            {
                editor.lend(types, place);
            }
            editor.push(statement);
        }
        editor.at = terminator.source_info;
        if let TerminatorKind::Drop { place, .. } = &mut terminator.kind {
            editor.lend(types, place);
        }
        editor.end_block(terminator.kind);
    }
    marked.map_or(body, |marked| tcx.arena.alloc(marked))
}

fn borrowed_by<'tcx>(statement: &Statement<'tcx>) -> Option<Place<'tcx>> {
    match statement.kind.as_assign()?.1 {
        Rvalue::Ref(_, _, place) | Rvalue::RawPtr(_, place) => Some(place),
        _ => None,
    }
}

/// The depth of the innermost field of `place` that is worth a mark, with that mark. A local is in
/// no danger of being merged with others.
fn lent_field<'tcx>(
    types: Types<'tcx>,
    place: Place<'tcx>,
    body: &Body<'tcx>,
) -> Option<(usize, Kind, FieldId)> {
    let tcx = types.tcx;
    let last_pointer = (place.projection.iter()).rposition(|step| step == ProjectionElem::Deref)?;
    (last_pointer + 1..place.projection.len())
        .rev()
        .find_map(|depth| {
            let ProjectionElem::Field(index, _) = place.projection[depth] else {
                return None;
            };
            let base = PlaceRef {
                local: place.local,
                projection: &place.projection[..depth],
            };
            let whole = base.ty(body, tcx).ty;
            let adt = whole
                .ty_adt_def()
                .filter(|&adt| has_separate_fields(tcx, adt))?;
            let is_own = is_in_workspace(tcx, adt.did());
            (is_own || is_lock(tcx, adt)).then_some(())?;

            let cx = LayoutCx::new(tcx, TypingEnv::fully_monomorphized());
            let layout = layout_of(tcx, types.concrete(whole)).filter(|it| it.is_sized())?;
            let mut others = (0..layout.fields.count()).filter(|&other| other != index.as_usize());
            let spares_others =
                others.any(|other| pointers::has_any(tcx, layout.field(&cx, other)));
            let is_empty = layout.field(&cx, index.as_usize()).is_zst();
            (spares_others && !is_empty)
                .then(|| (depth + 1, Kind::Lent { is_own }, id_of(tcx, adt)))
        })
}

/// With any other layout, programs step from one field to the next.
fn has_separate_fields(tcx: TyCtxt<'_>, adt: AdtDef<'_>) -> bool {
    let layout = adt.repr();
    adt.is_struct()
        && adt.non_enum_variant().fields.len() > 1
        && !(layout.c() || layout.transparent() || layout.packed())
        && !is_sysroot(tcx, adt.did().krate)
}

/// Such a struct keeps the user's value beside state that its own crate passes around.
fn is_lock(tcx: TyCtxt<'_>, adt: AdtDef<'_>) -> bool {
    adt.all_fields().any(|field| {
        matches!(tcx.type_of(field.did).skip_binder().kind(),
            ty::Adt(cell, value) if cell.is_unsafe_cell() && matches!(value.type_at(0).kind(), ty::Param(_)))
    })
}

/// Cargo compiles the members of a workspace in its root, and caps the lints of all other crates.
fn is_in_workspace(tcx: TyCtxt<'_>, item: DefId) -> bool {
    static ROOT: LazyLock<std::path::PathBuf> =
        LazyLock::new(|| env::current_dir().unwrap_or_default());
    let is_below_root = || match tcx.sess.source_map().span_to_filename(tcx.def_span(item)) {
        FileName::Real(name) => {
            let path = name.path(RemapPathScopeComponents::DIAGNOSTICS);
            ROOT.join(path).starts_with(&*ROOT)
        }
        _ => false,
    };
    tcx.sess.opts.lint_cap.is_none() && (item.is_local() || is_below_root())
}

fn id_of(tcx: TyCtxt<'_>, adt: AdtDef<'_>) -> FieldId {
    FieldId(tcx.def_path_hash(adt.did()).0.to_smaller_hash().as_u64())
}

/// Whether `function` is one by which std gives a pointer another type.
pub fn is_cast(tcx: TyCtxt<'_>, function: DefId) -> bool {
    const CASTS: [&str; 6] = [
        "cast",
        "transmute",
        "with_exposed_provenance",
        "with_exposed_provenance_mut",
        "byte_sub",
        "byte_offset",
    ];
    author::std_name(tcx, function).is_some_and(|name| CASTS.contains(&name.as_str()))
}

impl<'tcx> Editor<'_, 'tcx> {
    fn lend(&mut self, types: Types<'tcx>, place: &mut Place<'tcx>) {
        if let Some((depth, kind, id)) = lent_field(types, *place, self.body) {
            *place = self.through_mark(*place, depth, kind, id);
        }
    }

    /// An intrusive list casts the pointer to a link back into one to the struct around it.
    pub fn note_cast(&mut self, to: Ty<'tcx>) {
        let tcx = self.tcx;
        let mut pending = Vec::from_iter(pointee(tcx, to));
        let mut seen = Vec::new();
        while let Some(next) = pending.pop() {
            let ty::Adt(adt, arguments) = *next.kind() else {
                pending.extend(next.builtin_index());
                continue;
            };
            // A pointer leads out of the struct.
            if next.is_box() || pointee(tcx, next).is_some() {
                continue;
            }
            pending.extend(arguments.types());
            if !is_sysroot(tcx, adt.did().krate) && !seen.contains(&adt) {
                seen.push(adt);
                pending.extend(
                    adt.all_fields()
                        .map(|field| tcx.type_of(field.did).skip_binder()),
                );
            }
        }
        for adt in seen
            .into_iter()
            .filter(|&adt| has_separate_fields(tcx, adt))
        {
            self.note(Kind::Enclosing, id_of(tcx, adt));
        }
    }
}
