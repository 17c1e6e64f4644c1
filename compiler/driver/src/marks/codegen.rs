//! Turns a mark whose type is known into the calls that `llvm-passes/marks` expands.
//!
//! Each call takes the address of the marked value, then pairs of an offset and a stride.

use std::collections::BTreeSet;
use std::sync::Mutex;

use rustc_codegen_ssa::driver_hooks::MarkCall;
use rustc_middle::ty::layout::TyAndLayout;
use rustc_middle::ty::{self, Instance, Ty, TyCtxt, TypingEnv};
use rustc_span::sym;

use super::pointers::{self, Position};
use super::{Kind, Mark};

pub fn calls_for<'tcx>(tcx: TyCtxt<'tcx>, instance: Instance<'tcx>) -> Option<Vec<MarkCall>> {
    let mark = Mark::of_instance(tcx, instance)?;
    let positions = marked_positions(tcx, mark).unwrap_or_default();
    if positions.is_empty() {
        return Some(Vec::new());
    }
    let name = match mark.kind {
        Kind::Pointer | Kind::Value => "value",
        Kind::Contents | Kind::Elements => "contents",
        Kind::Foreign => "foreign",
        Kind::Address => "address",
        Kind::FromAddress => "from_address",
    };
    let symbol = intern(format!("stockade.mark.{name}.{}", mark.author));
    let constants = positions.iter().flat_map(|at| [at.offset, at.stride]).collect();
    Some(vec![MarkCall { symbol, constants }])
}

fn marked_positions<'tcx>(tcx: TyCtxt<'tcx>, mark: Mark<'tcx>) -> Option<Vec<Position>> {
    let layout = layout_of(tcx, mark.ty)?;
    match mark.kind {
        Kind::Value => Some(pointers::positions(tcx, layout, mark.author).into_iter().collect()),
        Kind::Contents | Kind::Elements => {
            let pointee = layout_of(tcx, pointee(tcx, mark.ty)?)?;
            let repeat = if mark.kind == Kind::Elements { pointee.size.bytes() } else { 0 };
            let repeated = |at: Position| Position { stride: pointers::common_stride(at.stride, repeat), ..at };
            Some(pointers::positions(tcx, pointee, mark.author).into_iter().map(repeated).collect())
        }
        _ => (layout.size.bytes() >= 8).then(|| vec![Position { offset: 0, stride: 0 }]),
    }
}

fn layout_of<'tcx>(tcx: TyCtxt<'tcx>, ty: Ty<'tcx>) -> Option<TyAndLayout<'tcx>> {
    tcx.layout_of(TypingEnv::fully_monomorphized().as_query_input(ty)).ok()
}

/// What a reference, a raw pointer or a `NonNull` points to.
pub fn pointee<'tcx>(tcx: TyCtxt<'tcx>, ty: Ty<'tcx>) -> Option<Ty<'tcx>> {
    match *ty.kind() {
        ty::Ref(_, pointee, _) | ty::RawPtr(pointee, _) => Some(pointee),
        ty::Adt(adt, args) if tcx.is_diagnostic_item(sym::NonNull, adt.did()) => Some(args.type_at(0)),
        _ => None,
    }
}

fn intern(symbol: String) -> &'static str {
    static SYMBOLS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut symbols = SYMBOLS.lock().expect("nothing panics while holding the lock");
    symbols.get(symbol.as_str()).copied().unwrap_or_else(|| {
        let symbol = &*symbol.leak();
        symbols.insert(symbol);
        symbol
    })
}
