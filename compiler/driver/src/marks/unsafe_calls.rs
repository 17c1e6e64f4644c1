//! What a call does with its arguments and its result on the caller's behalf.
//!
//! An unsafe function of a trusted crate believes its caller, so the caller's pointers are marked
//! at the call. The default is to mark everything; the lists below spare the functions of the
//! pinned std for which that is needless.

use rustc_middle::ty::{self, Ty, TyCtxt};
use rustc_span::def_id::DefId;

use super::codegen::pointee;
use super::{Kind, author};

/// Prefixes of functions that at most read through an argument or derive their result from it.
const NOT_WRITING: [&str; 15] = [
    "add",
    "sub",
    "offset",
    "byte_",
    "read",
    "as_ref",
    "as_mut",
    "as_uninit",
    "assume_init_mut",
    "new_unchecked",
    "from_",
    "get_unchecked",
    "get_mut_unchecked",
    "split_at",
    "take",
];
/// Prefixes of functions that write, but neither duplicate nor drop the pointers that they find.
const ONLY_WRITING: [&str; 4] = ["write", "replace", "dealloc", "realloc"];

#[derive(Default)]
pub struct Effects {
    pub callee_is_foreign: bool,
    /// Marks for the argument with the given index. `Elements` is for what the call has left there.
    pub arguments: Vec<(usize, Kind)>,
    pub result: Vec<Kind>,
}

/// `signature` is that of this call, with the callee's generic parameters filled in.
pub fn effects<'tcx>(
    tcx: TyCtxt<'tcx>,
    callee: Option<DefId>,
    signature: ty::FnSig<'tcx>,
) -> Effects {
    let is_foreign = match callee {
        Some(id) => tcx.is_foreign_item(id),
        None => !signature.abi.is_rustic_abi(),
    };
    let std_name = callee.and_then(|id| author::std_name(tcx, id));
    let std_name = std_name.as_ref().map(|name| name.as_str());

    let mut effects = Effects {
        callee_is_foreign: is_foreign && !is_llvm_intrinsic(tcx, callee),
        ..Effects::default()
    };
    effects
        .result
        .extend(std_name.and_then(|name| conversion(name, signature)));
    if std_name.is_some_and(|name| is_offset(tcx, name, signature)) {
        effects.result.push(Kind::Indexed);
    }
    // The crate's own unsafe functions carry their own marks.
    if !is_foreign && (signature.safety.is_safe() || callee.is_some_and(DefId::is_local)) {
        return effects;
    }
    effects.result.push(Kind::Value);
    // The declared types tell a pointer that is used from one that is only the value moved.
    let declared = callee.map_or(signature, |id| tcx.fn_sig(id).skip_binder().skip_binder());
    for (index, &ty) in declared.inputs().iter().enumerate() {
        let kinds = match std_name {
            _ if pointee(tcx, ty).is_none() => Vec::new(),
            _ if is_foreign => vec![Kind::Pointer],
            Some(name) => std_argument(name, ty),
            None => other_argument(ty),
        };
        effects
            .arguments
            .extend(kinds.into_iter().map(|kind| (index, kind)));
    }
    effects
}

fn is_llvm_intrinsic(tcx: TyCtxt<'_>, callee: Option<DefId>) -> bool {
    let name = callee.and_then(|id| tcx.codegen_fn_attrs(id).symbol_name);
    name.is_some_and(|name| name.as_str().starts_with("llvm."))
}

/// Whether the std function `name` moves a pointer.
fn is_offset<'tcx>(tcx: TyCtxt<'tcx>, name: &str, signature: ty::FnSig<'tcx>) -> bool {
    let operation = name
        .trim_start_matches("wrapping_")
        .trim_start_matches("byte_");
    ["add", "sub", "offset"].contains(&operation) && pointee(tcx, signature.output()).is_some()
}

/// Whether the std function `name` turns a pointer into an integer or back.
fn conversion(name: &str, signature: ty::FnSig<'_>) -> Option<Kind> {
    let (input, output) = (*signature.inputs().first()?, signature.output());
    let input = match name {
        "addr" | "expose_provenance" if !input.is_ref() => return Some(Kind::Address),
        "with_exposed_provenance" | "with_exposed_provenance_mut" => {
            return Some(Kind::FromAddress);
        }
        "transmute" => input,
        "transmute_copy" => input.builtin_deref(false)?,
        _ => return None,
    };
    let is_pointer = |ty: Ty<'_>| ty.is_any_ptr() || ty.ty_adt_def().is_some();
    if input.is_integral() && output.is_any_ptr() || input.is_usize() && is_pointer(output) {
        Some(Kind::FromAddress)
    } else {
        (is_pointer(input) && output.is_integral()).then_some(Kind::Address)
    }
}

fn std_argument(name: &str, ty: Ty<'_>) -> Vec<Kind> {
    let starts_with_any =
        |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match ty.kind() {
        // The caller can leave invalid UTF-8 there, on which `String` gets its own length wrong.
        _ if name == "as_mut_vec" => vec![Kind::Contents],
        _ if starts_with_any(&NOT_WRITING) => Vec::new(),
        // `Arc::increment_strong_count` and its kin are the ones that write through `*const`.
        ty::RawPtr(_, ty::Mutability::Not) if !name.ends_with("_count") => Vec::new(),
        ty::Ref(..) | ty::RawPtr(_, ty::Mutability::Not) => other_argument(ty),
        _ if starts_with_any(&ONLY_WRITING) => vec![Kind::Pointer],
        _ if name.starts_with("copy") || name.starts_with("swap") => {
            vec![Kind::Pointer, Kind::Elements]
        }
        _ => vec![Kind::Pointer, Kind::Contents],
    }
}

fn other_argument(ty: Ty<'_>) -> Vec<Kind> {
    match ty.kind() {
        ty::Ref(_, _, ty::Mutability::Not) => Vec::new(),
        // An index into a slice may be out of bounds.
        ty::Ref(_, pointee, _) if pointee.is_slice() || pointee.is_str() => vec![Kind::Pointer],
        // The reference itself is good, but the callee may change the bounds of what it holds.
        ty::Ref(..) => vec![Kind::Contents],
        _ => vec![Kind::Pointer],
    }
}
