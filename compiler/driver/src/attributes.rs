//! Facts about a function that LLVM's types no longer show.

use rustc_middle::middle::codegen_fn_attrs::CodegenFnAttrFlags;
use rustc_middle::ty::{self, Instance, Ty, TyCtxt};
use rustc_span::sym;
use rustc_target::callconv::{ArgAttribute, PassMode};
use stockade_abi::attribute;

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
        attributes.push((
            attribute!(defining_crate),
            tcx.crate_name(def_id.krate).to_string(),
        ));
    }
    if let ty::FnDef(..) = tcx.type_of(def_id).skip_binder().kind() {
        let signature = tcx.fn_sig(def_id).skip_binder().skip_binder();
        if !signature.abi.is_rustic_abi() {
            attributes.push((attribute!(c_abi), String::new()));
        }
        if let [value, formatter] = signature.inputs()
            && value.is_ref()
            && is_formatter(tcx, *formatter)
        {
            attributes.push((attribute!(formatter), String::new()));
        }
    }
    let flags = tcx.codegen_instance_attrs(instance.def).flags;
    if flags.contains(CodegenFnAttrFlags::NAKED) {
        attributes.push((attribute!(naked), String::new()));
    }
    if takes_aggregate_as_number(tcx, instance) {
        attributes.push((attribute!(takes_aggregate), String::new()));
    }
    attributes
}

/// An array or a `repr(C)` struct of one word is passed as a `noundef` integer, just like a number,
/// although that word may be a pointer.
fn takes_aggregate_as_number<'tcx>(tcx: TyCtxt<'tcx>, instance: Instance<'tcx>) -> bool {
    let query = ty::TypingEnv::fully_monomorphized().as_query_input((instance, ty::List::empty()));
    let abi = tcx
        .fn_abi_of_instance(query)
        .expect("code generation has already declared the function");
    abi.args.iter().any(|argument| {
        argument.layout.size == tcx.data_layout.pointer_size()
            && matches!(&argument.mode, PassMode::Cast { cast, .. }
                if cast.attrs.contains(ArgAttribute::NoUndef))
    })
}

fn is_formatter<'tcx>(tcx: TyCtxt<'tcx>, ty: Ty<'tcx>) -> bool {
    ty.peel_refs()
        .ty_adt_def()
        .is_some_and(|adt| tcx.is_diagnostic_item(sym::Formatter, adt.did()))
}
