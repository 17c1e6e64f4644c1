//! Turns a mark whose type is known into the calls that `llvm-passes/marks` expands.
//! abi/src/marks.rs gives their form.

use std::collections::BTreeSet;
use std::sync::Mutex;

use rustc_codegen_ssa::driver_hooks::MarkCall;
use rustc_middle::ty::layout::TyAndLayout;
use rustc_middle::ty::{self, Instance, Ty, TyCtxt, TypingEnv};
use rustc_span::{Symbol, sym};
use stockade_abi::{Enumeration, marker, marks};

use super::fields::FieldId;
use super::pointers::{self, Pointers, Position};
use super::{Kind, Label, Mark, proofs};

pub fn calls_for<'tcx>(tcx: TyCtxt<'tcx>, instance: Instance<'tcx>) -> Option<Vec<MarkCall>> {
    let mark = Mark::of_instance(tcx, instance)?;
    Some(match mark.label {
        Label::Author(author) => match mark.kind {
            Kind::Spans(_) | Kind::Requires(_) | Kind::Borrowed => {
                Vec::from_iter(call_about_bounds(tcx, mark, author))
            }
            _ => calls_by_author(tcx, mark, author),
        },
        Label::Field(field) => vec![call_for_field(tcx, mark, field)],
    })
}

fn in_ir(kind: Kind) -> marks::Mark {
    match kind {
        Kind::Pointer | Kind::Value => marks::Mark::Untrusted,
        Kind::Contents | Kind::Elements | Kind::Dropped | Kind::Resized => marks::Mark::Contents,
        Kind::Spans(_) => marks::Mark::Spans,
        Kind::Requires(_) => marks::Mark::Requires,
        Kind::Borrowed => marks::Mark::Borrowed,
        Kind::Indexed => marks::Mark::Indexed,
        Kind::Unwritten => marks::Mark::Unwritten,
        Kind::Foreign => marks::Mark::Foreign,
        Kind::Address => marks::Mark::Address,
        Kind::FromAddress => marks::Mark::FromAddress,
        Kind::ToBytes => marks::Mark::ToBytes,
        Kind::FromBytes => marks::Mark::FromBytes,
        Kind::Saved => marks::Mark::Saved,
        Kind::Shared => marks::Mark::Shared,
        Kind::Recast | Kind::Enclosing => marks::Mark::Recast,
        Kind::Lent { .. } => marks::Mark::Lent,
    }
}

fn call_for_field<'tcx>(tcx: TyCtxt<'tcx>, mark: Mark<'tcx>, field: FieldId) -> MarkCall {
    let size = || {
        let layout = pointee(tcx, mark.ty).and_then(|variable| layout_of(tcx, variable));
        layout.map_or(0, |layout| layout.size.bytes())
    };
    let constants = match mark.kind {
        Kind::Saved => vec![field.0, size()],
        Kind::Lent { is_own } => vec![field.0, size(), is_own.into()],
        kind => vec![field.0, (kind == Kind::Enclosing).into()],
    };
    MarkCall {
        symbol: intern([marker!(raw_field_prefix), in_ir(mark.kind).name()].concat()),
        constants,
    }
}

fn call_about_bounds<'tcx>(
    tcx: TyCtxt<'tcx>,
    mark: Mark<'tcx>,
    author: Symbol,
) -> Option<MarkCall> {
    let constants = if let Kind::Requires(precondition) = mark.kind {
        vec![precondition as u64, mark.ty.is_raw_ptr().into()]
    } else {
        let with_container = mark.ty.builtin_index();
        let target = pointee(tcx, with_container.unwrap_or(mark.ty))?;
        let is_slice = proofs::is_slice(target);
        let element = match is_slice {
            true => target.sequence_element_type(tcx),
            false => target,
        };
        let layout = layout_of(tcx, element).filter(|it| it.is_sized() && !it.is_zst())?;
        let is_uninit = (element.ty_adt_def())
            .is_some_and(|adt| Some(adt.did()) == tcx.lang_items().maybe_uninit());
        match mark.kind {
            Kind::Spans(access) => vec![
                layout.size.bytes(),
                access as u64,
                with_container.is_some().into(),
            ],
            // Bytes that are written over a pointer could forge one.
            _ if !is_uninit && pointers::has_any(tcx, layout) => return None,
            _ => vec![layout.size.bytes(), is_slice.into()],
        }
    };
    let (prefix, kind) = (marker!(raw_mark_prefix), in_ir(mark.kind).name());
    Some(MarkCall {
        symbol: intern(format!("{prefix}{kind}.{author}")),
        constants,
    })
}

fn calls_by_author<'tcx>(tcx: TyCtxt<'tcx>, mark: Mark<'tcx>, author: Symbol) -> Vec<MarkCall> {
    let found = marked_pointers(tcx, mark, author).unwrap_or_default();
    let mut calls = Vec::new();
    let mut add = |prefix, kind: marks::Mark, row: &[u64], at: BTreeSet<Position>| {
        if !at.is_empty() {
            let pairs = at.iter().flat_map(|at| [at.offset, at.stride]);
            calls.push(MarkCall {
                symbol: intern(format!("{prefix}{}.{author}", kind.name())),
                constants: row.iter().copied().chain(pairs).collect(),
            });
        }
    };
    if mark.kind == Kind::Value {
        let only_read = &found.leading - &found.direct;
        add(
            marker!(raw_mark_prefix),
            marks::Mark::Suspect,
            &[],
            only_read,
        );
    }
    add(
        marker!(raw_mark_prefix),
        in_ir(mark.kind),
        &[],
        found.direct,
    );
    // A coroutine that is assigned over cannot be garbage that merely looks like one, since only
    // the compiler can make it, and its own safe code is what drops its variables.
    if mark.kind != Kind::Dropped {
        for (FieldId(field), variable) in found.saved {
            let (prefix, row) = (marker!(raw_field_prefix), [field, variable.size]);
            add(prefix, marks::Mark::Contents, &row, variable.pointers);
        }
    }
    calls
}

fn marked_pointers<'tcx>(tcx: TyCtxt<'tcx>, mark: Mark<'tcx>, author: Symbol) -> Option<Pointers> {
    let layout = layout_of(tcx, mark.ty)?;
    match mark.kind {
        Kind::Value => Some(pointers::find(tcx, layout, 0, author)),
        Kind::Resized if !holds_pointers(tcx, pointee(tcx, mark.ty)?) => None,
        Kind::Contents | Kind::Elements | Kind::Dropped | Kind::Resized => {
            let pointee = layout_of(tcx, pointee(tcx, mark.ty)?)?;
            let stride = if mark.kind == Kind::Elements {
                pointee.size.bytes()
            } else {
                0
            };
            Some(pointers::find(tcx, pointee, stride, author))
        }
        Kind::ToBytes | Kind::FromBytes
            if !pointers::has_any(tcx, layout_of(tcx, pointee(tcx, mark.ty)?)?) =>
        {
            None
        }
        _ => (layout.size.bytes() >= 8).then(|| Pointers {
            direct: [Position::default()].into(),
            ..Pointers::default()
        }),
    }
}

/// Whether the elements of `vector` may have pointers.
fn holds_pointers<'tcx>(tcx: TyCtxt<'tcx>, vector: Ty<'tcx>) -> bool {
    let ty::Adt(_, arguments) = vector.kind() else {
        return true;
    };
    layout_of(tcx, arguments.type_at(0)).is_none_or(|it| pointers::has_any(tcx, it))
}

pub fn layout_of<'tcx>(tcx: TyCtxt<'tcx>, ty: Ty<'tcx>) -> Option<TyAndLayout<'tcx>> {
    tcx.layout_of(TypingEnv::fully_monomorphized().as_query_input(ty))
        .ok()
}

/// What a reference, a raw pointer or a `NonNull` points to.
pub fn pointee<'tcx>(tcx: TyCtxt<'tcx>, ty: Ty<'tcx>) -> Option<Ty<'tcx>> {
    match *ty.kind() {
        ty::Ref(_, pointee, _) | ty::RawPtr(pointee, _) => Some(pointee),
        ty::Adt(adt, args) if tcx.is_diagnostic_item(sym::NonNull, adt.did()) => {
            Some(args.type_at(0))
        }
        _ => None,
    }
}

fn intern(symbol: String) -> &'static str {
    static SYMBOLS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut symbols = SYMBOLS
        .lock()
        .expect("nothing panics while holding the lock");
    symbols.get(symbol.as_str()).copied().unwrap_or_else(|| {
        let symbol = &*symbol.leak();
        symbols.insert(symbol);
        symbol
    })
}
