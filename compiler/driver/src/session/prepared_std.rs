//! Keeps std's crates out of rustc's LTO, which would read all of them. The passes link what the
//! program uses from one module that tools/xpy/std.py has prepared.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_interface::DEFAULT_QUERY_PROVIDERS;
use rustc_middle::ty::TyCtxt;
use rustc_middle::util::Providers;
use rustc_session::Session;
use rustc_session::cstore::CrateSource;
use rustc_span::def_id::CrateNum;
use rustc_span::sym;

use crate::toolchain;

const FOLDER: &str = "std";
const MODULE: &str = "std.bc";

pub fn withhold_crates(_: &Session, providers: &mut Providers) {
    providers.extern_queries.used_crate_source = |tcx, krate| {
        let source = true_source(tcx, krate);
        match module(tcx).and_then(|_| empty_archive(&source)) {
            None => source,
            rlib => Arc::new(CrateSource {
                rlib,
                ..CrateSource::clone(&source)
            }),
        }
    };
}

/// `None` for a program without std, or with one that it has built itself.
pub fn module(tcx: TyCtxt<'_>) -> Option<PathBuf> {
    let is_released_std = |&krate: &CrateNum| {
        tcx.crate_name(krate) == sym::std && empty_archive(&true_source(tcx, krate)).is_some()
    };
    let uses_it = tcx.used_crates(()).iter().any(is_released_std);
    uses_it.then(|| toolchain::file(FOLDER).join(MODULE))
}

fn true_source(tcx: TyCtxt<'_>, krate: CrateNum) -> Arc<CrateSource> {
    (DEFAULT_QUERY_PROVIDERS.extern_queries.used_crate_source)(tcx, krate)
}

/// The name of a crate's file has a hash that only the released one has.
fn empty_archive(source: &CrateSource) -> Option<PathBuf> {
    let path = toolchain::file(FOLDER).join(source.rlib.as_ref()?.file_name()?);
    path.exists().then_some(path)
}
