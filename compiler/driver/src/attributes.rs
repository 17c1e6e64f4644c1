//! Facts about a function that LLVM's types no longer show.

use rustc_middle::ty::{self, Instance, Ty, TyCtxt};
use rustc_span::sym;

use crate::marks::is_sysroot;

pub fn of_instance<'tcx>(
    tcx: TyCtxt<'tcx>,
    instance: Instance<'tcx>,
) -> Vec<(&'static str, String)> {
    let def_id = instance.def_id();
    if tcx.is_foreign_item(def_id) {
        return Vec::new();
    }
    let mut attributes = Vec::new();
    if !is_sysroot(tcx, def_id.krate) {
        attributes.push(("stockade-crate", tcx.crate_name(def_id.krate).to_string()));
    }
    if let ty::FnDef(..) = tcx.type_of(def_id).skip_binder().kind() {
        let signature = tcx.fn_sig(def_id).skip_binder().skip_binder();
        if !signature.abi.is_rustic_abi() {
            attributes.push(("stockade-c-abi", String::new()));
        }
        if let [value, formatter] = signature.inputs()
            && value.is_ref()
            && is_formatter(tcx, *formatter)
        {
            attributes.push(("stockade-formatter", String::new()));
        }
    }
    attributes
}

fn is_formatter<'tcx>(tcx: TyCtxt<'tcx>, ty: Ty<'tcx>) -> bool {
    ty.peel_refs()
        .ty_adt_def()
        .is_some_and(|adt| tcx.is_diagnostic_item(sym::Formatter, adt.did()))
}
