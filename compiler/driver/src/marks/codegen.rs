//! Turns a mark whose type is known into the calls that `llvm-passes/marks` expands.
//!
//! Each call takes the address of the marked value, then pairs of an offset and a stride.

use std::collections::BTreeSet;
use std::sync::Mutex;

use rustc_codegen_ssa::driver_hooks::MarkCall;
use rustc_middle::ty::layout::TyAndLayout;
use rustc_middle::ty::{self, Instance, Ty, TyCtxt, TypingEnv};
use rustc_span::sym;

use super::pointers::{self, Pointers, Position};
use super::{Kind, Mark};

pub fn calls_for<'tcx>(tcx: TyCtxt<'tcx>, instance: Instance<'tcx>) -> Option<Vec<MarkCall>> {
    let mark = Mark::of_instance(tcx, instance)?;
    let found = marked_pointers(tcx, mark).unwrap_or_default();
    let name = match mark.kind {
        Kind::Pointer | Kind::Value => "untrusted",
        Kind::Contents | Kind::Elements | Kind::Dropped => "contents",
        Kind::Foreign => "foreign",
        Kind::Address => "address",
        Kind::FromAddress => "from_address",
        Kind::ToBytes => "to_bytes",
        Kind::FromBytes => "from_bytes",
        Kind::Saved => "saved",
        Kind::Shared => "shared",
        Kind::Recast => "recast",
    };
    let mut symbols = vec![(format!("{name}.{}", mark.label), found.direct)];
    // A coroutine that is assigned over cannot be garbage that merely looks like one, since only
    // the compiler can make it, and its own safe code is what drops its variables.
    if mark.kind != Kind::Dropped {
        let saved = found.saved.into_iter();
        symbols.extend(saved.map(|(field, at)| (format!("contents.{}.{field}", mark.label), at)));
    }
    let calls = symbols
        .into_iter()
        .filter(|(_, at)| !at.is_empty())
        .map(|(name, at)| MarkCall {
            symbol: intern(format!("stockade.mark.{name}")),
            constants: at.iter().flat_map(|at| [at.offset, at.stride]).collect(),
        });
    Some(calls.collect())
}

fn marked_pointers<'tcx>(tcx: TyCtxt<'tcx>, mark: Mark<'tcx>) -> Option<Pointers> {
    let layout = layout_of(tcx, mark.ty)?;
    match mark.kind {
        Kind::Value => Some(pointers::find(tcx, layout, 0, mark.label)),
        Kind::Contents | Kind::Elements | Kind::Dropped => {
            let pointee = layout_of(tcx, pointee(tcx, mark.ty)?)?;
            let stride = if mark.kind == Kind::Elements {
                pointee.size.bytes()
            } else {
                0
            };
            Some(pointers::find(tcx, pointee, stride, mark.label))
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
