//! Trust follows the crate in which an operation was written.

use rustc_middle::ty::TyCtxt;
use rustc_span::def_id::{CrateNum, DefId, LOCAL_CRATE};
use rustc_span::hygiene::{DesugaringKind, ExpnKind};
use rustc_span::{Span, Symbol};

pub fn is_sysroot(tcx: TyCtxt<'_>, krate: CrateNum) -> bool {
    let sysroot = &tcx.sess.target_tlib_path.dir;
    krate != LOCAL_CRATE
        && tcx.used_crate_source(krate).paths().any(|path| {
            path.starts_with(sysroot)
                || sysroot
                    .canonicalize()
                    .is_ok_and(|sysroot| path.starts_with(sysroot))
        })
}

/// The name of `function`, if it is part of std.
pub fn std_name(tcx: TyCtxt<'_>, function: DefId) -> Option<Symbol> {
    is_sysroot(tcx, function.krate).then(|| tcx.opt_item_name(function))?
}

/// The crate that wrote the code at `span`, or `None` if that is the sysroot or the compiler.
pub fn of(tcx: TyCtxt<'_>, span: Span) -> Option<Symbol> {
    let expansion = span.ctxt().outer_expn_data();
    match expansion.kind {
        ExpnKind::Root => Some(tcx.crate_name(LOCAL_CRATE)),
        ExpnKind::Desugaring(DesugaringKind::Await | DesugaringKind::FormatLiteral { .. }) => None,
        ExpnKind::Desugaring(_) | ExpnKind::AstPass(_) => of(tcx, expansion.call_site),
        ExpnKind::Macro(..) => {
            let krate = expansion.macro_def_id.map_or(LOCAL_CRATE, |id| id.krate);
            (!is_sysroot(tcx, krate)).then(|| tcx.crate_name(krate))
        }
    }
}
